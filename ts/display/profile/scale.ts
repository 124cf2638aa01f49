// The axis of a histogram: where a value lies on it, and round edges for its bins.
import { floorDivide } from '../../format/numbers.js'
import { Decimal, type Field, Timestamp } from '../../index.js'
import { nanosecondsOf, parseTime } from '../../table/parse.js'
import { formatTime, MAX_DATE_MILLISECONDS, NANOSECONDS_PER } from '../../table/timestamp.js'
import { isNumeric } from '../fields.js'

/** A bigint for all but floats, so that nothing is rounded. */
export type Point = number | bigint

export interface Scale {
  pointOf(value: unknown): Point
  valueAt(point: Point): unknown
  /** Ascending, from at most `low` to above `high`. */
  edges(low: Point, high: Point): Point[]
}

const MAX_BINS = 20n
const SECOND = 1_000_000_000n
const DAY = NANOSECONDS_PER.day
const CLOCK_STEPS = [1n, 2n, 5n, 15n, 30n, 60n, 120n, 300n, 900n, 1800n, 3600n, 7200n, 10_800n, 21_600n, 43_200n]

function* roundSteps(unit: bigint): Generator<bigint> {
  for (let power = unit; ; power *= 10n) yield* [power, 2n * power, 5n * power]
}

function* timeSteps(unit: bigint): Generator<bigint> {
  for (const step of roundSteps(unit)) {
    if (step >= SECOND) break
    yield step
  }
  if (unit < DAY) yield* CLOCK_STEPS.map(seconds => seconds * SECOND)
  yield* roundSteps(DAY)
}

function wholeEdges(low: bigint, high: bigint, steps: Generator<bigint>): bigint[] {
  for (;;) {
    const step: bigint = steps.next().value
    const first = floorDivide(low, step)
    const binCount = floorDivide(high, step) - first + 1n
    if (binCount <= MAX_BINS)
      return Array.from({ length: Number(binCount) + 1 }, (_, at) => (first + BigInt(at)) * step)
  }
}

/** The edges are found among whole multiples of a power of ten, so that they print as 0.3 and not 0.30000000000000004. */
function floatEdges(low: number, high: number): number[] {
  const [lowParts, highParts] = [low, high].map(value =>
    value.toExponential(16).replace('.', '').split('e').map(BigInt),
  )
  const exponent = BigInt(Math.min(Number(lowParts[1]), Number(highParts[1])))
  const [from, to] = [lowParts, highParts].map(([digits, own]) => digits * 10n ** (own - exponent))
  const edges = wholeEdges(from, to, roundSteps(1n)).map(edge => Number(`${edge}e${exponent - 16n}`))
  // An edge may round to the greatest value itself.
  if (edges[edges.length - 1] <= high) edges.push(high + Math.max(Math.abs(high) * Number.EPSILON, Number.MIN_VALUE))
  return [...new Set(edges)]
}

const whole = (pointOf: (value: never) => bigint, valueAt: (point: bigint) => unknown, tick?: bigint): Scale => ({
  pointOf,
  valueAt,
  edges: (low, high) => wholeEdges(low as bigint, high as bigint, tick ? timeSteps(tick) : roundSteps(1n)),
})

const pointOfMoment = (value: Date | Timestamp): bigint =>
  'epochNanoseconds' in value ? value.epochNanoseconds : (nanosecondsOf(value) as bigint)

function dayAt(point: bigint): Date | Timestamp {
  const day = new Timestamp(point, 'ms')
  return Math.abs(day.valueOf()) <= MAX_DATE_MILLISECONDS ? day.toDate() : day
}

/** A file may hold a time that lies outside the day. */
function pointOfTime(text: string): bigint {
  const [, sign, hours, rest] = /^(-?)(\d+)(.*)$/.exec(text) as string[]
  return (sign ? -1n : 1n) * (BigInt(hours) * 3600n * SECOND + (parseTime(`0${rest}`) as bigint))
}

/** Undefined for a type whose values have no distances. */
export function scaleOf(field: Field): Scale | undefined {
  switch (field.type) {
    case 'float16':
    case 'float':
    case 'double':
      return { pointOf: Number, valueAt: Number, edges: floatEdges }
    case 'decimal':
      return whole(
        (value: Decimal) => value.unscaled,
        point => new Decimal(point, field.scale),
      )
    case 'date':
      return whole(pointOfMoment, dayAt, DAY)
    case 'int96':
      return whole(pointOfMoment, point => new Timestamp(point, 'ns', false), 1n)
    case 'timestamp':
      return whole(pointOfMoment, point => new Timestamp(point, field.unit, field.utc), NANOSECONDS_PER[field.unit])
    case 'time': {
      const tick = NANOSECONDS_PER[field.unit]
      return whole(pointOfTime, point => formatTime(point / tick, field.unit), tick)
    }
    default:
      return isNumeric(field) ? whole(BigInt, field.type.endsWith('64') ? BigInt : Number) : undefined
  }
}
