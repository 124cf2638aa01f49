// Holds a read to `limits.decodedBytes` by what it really decodes, since a footer can lie.
import type { DecodedRun, Values } from '../../backend/contract.js'
import { ParquetError } from '../../support/errors.js'
import { checkLimit, DEFAULT_LIMITS, type Limits, overLimit } from '../../support/limits.js'
import { TooLargeError } from './faults.js'

/**
 * Whether work waits until there is room for the most that its strings may expand to. Whoever lowers the limit cares more
 * for the worst case than for speed. It changes how much runs at once, and never which code runs.
 */
export const reservesExpansion = (limits: Limits): boolean => limits.decodedBytes < DEFAULT_LIMITS.decodedBytes

/** Throws the error that has the rows asked for again in halves. */
export function checkBatchBytes(limits: Limits, byteLength: number): void {
  if (byteLength <= limits.decodedBytes) return
  const what = `The pages or values that a row needs take ${Math.ceil(byteLength)} bytes`
  throw new TooLargeError('LIMIT_EXCEEDED', overLimit(limits, 'decodedBytes', what, 'Read fewer columns. '))
}

export function checkTableBytes(limits: Limits, byteLength: number): void {
  const advice = 'Read fewer columns or rows, or use batches(). '
  checkLimit(limits, 'decodedBytes', byteLength, 'The table would take at least', advice)
}

/** A running total of bytes, which may be a part of a `whole`. */
export class Meter {
  bytes = 0
  readonly #limits: Limits
  readonly #check: typeof checkBatchBytes
  readonly #whole: Meter | undefined

  constructor(limits: Limits, check = checkBatchBytes, whole?: Meter) {
    this.#limits = limits
    this.#check = check
    this.#whole = whole
  }

  /** Throws once the total is over the limit. */
  add(byteLength: number): void {
    this.bytes += byteLength
    this.#whole?.add(byteLength)
    this.#check(this.#limits, this.bytes)
  }

  addRun<Run extends DecodedRun>(run: Run): Run {
    checkListLengths(this.#limits, run)
    this.add(bytesOfRun(run))
    return run
  }

  /** For work that has waited, while other columns may have filled the total. */
  check(): void {
    this.add(0)
  }

  /** For results that were thrown away. */
  refund(): void {
    if (this.#whole) this.#whole.bytes -= this.bytes
  }
}

export const bytesOfValues = (values: Values | null): number =>
  (values?.bytes.length ?? 0) + (values?.offsets?.byteLength ?? 0)

const bytesOfRun = ({ levels, values, indices }: DecodedRun): number =>
  levels.reduce(
    (sum, { validity, offsets }) => sum + (validity?.length ?? 0) + (offsets?.byteLength ?? 0),
    bytesOfValues(values) + (indices?.byteLength ?? 0),
  )

function checkListLengths(limits: Limits, { levels }: DecodedRun): void {
  for (const { offsets, slotCount } of levels) {
    if (!offsets || offsets[slotCount] <= limits.listLength) continue
    for (let slot = 0; slot < slotCount; slot++) {
      const length = offsets[slot + 1] - offsets[slot]
      if (length > limits.listLength)
        throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'listLength', `A list has ${length} elements`))
    }
  }
}
