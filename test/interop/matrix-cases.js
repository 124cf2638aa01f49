// Each type of the table in docs/other-programs.md, with its edge values and a source of further ones.
import { Decimal, Timestamp, t } from '../../ts/index.ts'
import { times } from '../support/random.js'
import { VALUES } from './tables.js'

const TICK = { ms: 1_000_000n, us: 1000n, ns: 1n }
const DAY = 86_400_000_000_000n
const nanosecondsAt = text => BigInt(Date.parse(text)) * TICK.ms
const within = (random, low, high) => low + (((random.bigBits(64) << 32n) | random.bigBits(32)) % (high - low + 1n))

const of = (type, edges, fresh = random => VALUES[type.type](random, type)) => ({ type, edges, fresh })

/** `make` turns a bigint from `low` to `high` into a value. */
const ranged = (type, low, high, make) =>
  of(type, [low, high, 0n, 1n, low < 0n ? -1n : high / 2n + 1n].map(make), random => make(within(random, low, high)))

function integer(name) {
  const bits = BigInt(/\d+/.exec(name)[0])
  const low = name.startsWith('u') ? 0n : -(2n ** (bits - 1n))
  return [name, ranged(t[name](), low, low + 2n ** bits - 1n, bits === 64n ? BigInt : Number)]
}

const float = (type, largest, smallest) =>
  of(type, [0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, largest, -largest, smallest])

function decimal(precision, scale) {
  const largest = 10n ** BigInt(precision) - 1n
  return ranged(t.decimal(precision, scale), -largest, largest, unscaled => new Decimal(unscaled, scale))
}

export function clock(nanoseconds, unit) {
  const fraction = String((10n ** 9n + (nanoseconds % 10n ** 9n)) / TICK[unit]).slice(1)
  return new Date(Number(nanoseconds / TICK.ms)).toISOString().slice(11, 20) + fraction
}

const time = unit => ranged(t.time(unit), 0n, DAY / TICK[unit] - 1n, ticks => clock(ticks * TICK[unit], unit))

const YEARS = [nanosecondsAt('0001-01-01'), nanosecondsAt('9999-12-31') + DAY - 1n]
/** pandas and DuckDB keep the outermost numbers for "not a time" and infinity. */
const NANOSECOND_YEARS = [nanosecondsAt('1677-09-22'), nanosecondsAt('2262-04-11')]

function timestamp(unit, options) {
  const [low, high] = (unit === 'ns' ? NANOSECOND_YEARS : YEARS).map(bound => bound / TICK[unit])
  return ranged(t.timestamp(unit, options), low, high, ticks => new Timestamp(ticks * TICK[unit], unit, options?.utc))
}

function duration(unit) {
  const longest = (2n ** 63n - 1n) / (TICK[unit] ?? 10n ** 9n)
  return ranged(t.duration(unit), -longest, longest, BigInt)
}

const date = ([low, high]) => ranged(t.date(), low / DAY, high / DAY, days => new Date(Number(days) * 86_400_000))

const word = random => random.bigBits(64).toString(36)
/** None starts with a byte order mark, which DuckDB's Node client drops. */
const TEXTS = ['', ' ', 'a\0b', 'é€😀', 'a\ufeff', '\u{10ffff}', 'long '.repeat(60)]
const text = type => of(type, TEXTS, random => word(random) + VALUES.string(random))
const bytes = (type, edges) =>
  of(
    type,
    edges.map(edge => Uint8Array.from(edge)),
    random => random.bytes(type.typeLength ?? 9),
  )
export const point = (x, y) => Uint8Array.of(1, 1, 0, 0, 0, ...new Uint8Array(Float64Array.of(x, y).buffer))
const points = type =>
  of(type, [point(0, 0), point(-180, 90)], random => point(random.bits(32) / 2 ** 25, random.bits(32) / 2 ** 26))

const orNull = ({ type, edges, fresh }) =>
  of(t.optional(type), [...edges, null], random => (random.chance(0.2) ? null : fresh(random)))

const list = ({ type, edges, fresh }) =>
  of(t.list(type), [[], edges, ...edges.map(edge => [edge])], random =>
    times(random.between(0, 3), () => fresh(random)),
  )

const map = ({ type, edges, fresh }) =>
  of(
    t.map(t.string(), type),
    [new Map(), new Map(edges.map((edge, i) => [`key ${i}`, edge]))],
    random => new Map(times(random.between(0, 3), () => [word(random), fresh(random)])),
  )

const struct = (a, b) =>
  of(
    t.struct({ a: a.type, b: b.type }),
    a.edges.flatMap(first => [b.edges[0], b.edges.at(-1)].map(second => ({ a: first, b: second }))),
    random => ({ a: a.fresh(random), b: b.fresh(random) }),
  )

/** Keys are in order, so that every program prints the same JSON. */
const variant = type => ({
  ...of(type, [{ id: 'a', n: 1 }, { id: 2 }, {}, 'text', -7, 1.5, true, ['a', 'b']], random => ({
    id: word(random),
    n: random.bits(30),
  })),
  asRead: JSON.stringify,
})
const shredded = type => ({ value: t.optional(t.binary()), typed_value: t.optional(type) })
const SHREDDED = t.struct({ metadata: t.binary(), ...shredded(t.struct({ id: t.struct(shredded(t.string())) })) })

const INTEGERS = Object.fromEntries('int8 int16 int32 int64 uint8 uint16 uint32 uint64'.split(' ').map(integer))
const [number, string] = [orNull(INTEGERS.int64), orNull(text(t.string()))]
const byUnit = (name, make) =>
  Object.fromEntries(Object.keys(TICK).map(unit => [name.replace('UNIT', unit), make(unit)]))

export const CASES = {
  boolean: of(t.boolean(), [true, false]),
  ...INTEGERS,
  float16: float(t.float16(), 65_504, 2 ** -24),
  float: float(t.float(), (2 - 2 ** -23) * 2 ** 127, 2 ** -149),
  double: float(t.double(), Number.MAX_VALUE, Number.MIN_VALUE),
  'decimal(9, 2)': decimal(9, 2),
  'decimal(18, 4)': decimal(18, 4),
  'decimal(25, 0)': decimal(25, 0),
  'decimal(38, 10)': decimal(38, 10),
  'decimal(76, 10)': decimal(76, 10),
  string: text(t.string()),
  enum: text(t.enum()),
  json: of(t.json(), ['{}', '{"a":{"b":"é"}}'], random => `{"a":"${word(random)}"}`),
  uuid: of(t.uuid(), [
    '00000000-0000-0000-0000-000000000000',
    'ffffffff-ffff-ffff-ffff-ffffffffffff',
    '00112233-4455-6677-8899-aabbccddee00',
  ]),
  binary: bytes(t.binary(), [[], [0], [0xff, 0xfe, 0], times(300, i => i)]),
  'binary(5)': bytes(t.binary(5), [
    [0, 0, 0, 0, 0],
    [255, 255, 255, 255, 255],
    [0, 1, 2, 3, 0],
  ]),
  bson: of(t.bson(), [Uint8Array.of(5, 0, 0, 0, 0)], random =>
    Uint8Array.of(16, 0, 0, 0, 0x12, 97, 0, ...random.bytes(8), 0),
  ),
  date: date(YEARS),
  'date, 1678 to 2261': date(NANOSECOND_YEARS),
  ...byUnit("time('UNIT')", time),
  ...byUnit("timestamp('UNIT')", unit => timestamp(unit)),
  ...byUnit("timestamp('UNIT'), zoneless", unit => timestamp(unit, { utc: false })),
  "timestamp('us'), with a zone": timestamp('us', { timeZone: 'Asia/Kolkata' }),
  "duration('s')": duration('s'),
  ...byUnit("duration('UNIT')", duration),
  interval: of(
    t.interval(),
    [
      { months: 0, days: 0, milliseconds: 0 },
      { months: 2 ** 31 - 1, days: 2 ** 31 - 1, milliseconds: 2 ** 32 - 1 },
    ],
    random => ({ months: random.bits(31), days: random.bits(31), milliseconds: random.bits(32) }),
  ),
  geometry: points(t.geometry()),
  geography: points(t.geography()),
  null: of({ type: 'null' }, [null]),
  variant: variant(t.variant()),
  'variant, shredded': variant({ ...SHREDDED, annotation: 'variant' }),
  'list of int64': list(number),
  'list of required double': list(float(t.double(), 1e300, 1e-300)),
  'list of string': list(string),
  'list of string, all empty': of(t.list(t.string()), [[]], () => []),
  'list of list': list(orNull(list(string))),
  'list of struct': list(orNull(struct(number, string))),
  'map of int64': map(number),
  'map of string': map(string),
  'map of list': map(orNull(list(string))),
  struct: struct(number, string),
  'struct of list and map': struct(orNull(list(number)), orNull(map(string))),
}
