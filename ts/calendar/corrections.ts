// Which columns of a file are in Spark's hybrid calendar, and how each is read.
import type { DecodedRun, Values } from '../backend/contract.js'
import { isPresent } from '../format/bitmap.js'
import type { PrimitiveField } from '../format/fields.js'
import type { Footer } from '../format/footer.js'
import { type Leaf, leafName } from '../format/schema.js'
import type { SparkMarks } from '../format/spark-marks.js'
import { type Test, withKeys } from '../plan/condition.js'
import { isEmpty, uniteAll } from '../plan/key-set.js'
import type { ValueCorrection } from '../plan/value-correction.js'
import { viewOf } from '../support/bytes.js'
import { ParquetError, quote } from '../support/errors.js'
import { type Layout, layoutOf } from './layouts.js'
import { DAYS, type Rebase, secondsIn } from './rebase.js'
import { firstModernKey, isOldCut, keysDependingOnZone, rebaseKey, type Scale, storedKeys } from './stored-keys.js'
import { fixedZone, zoneNamed } from './zones.js'

const KEYS_PER_SECOND = { ms: 1000n, us: 1_000_000n, ns: 1_000_000_000n }

const IN_UTC = secondsIn(fixedZone(0))

interface FileCalendar {
  timeZone: string | undefined
  isSummary(): boolean
  /** Undefined if the zone is not known. Looking it up takes a while, so it waits for an old value. */
  seconds(): Rebase | undefined
}

class CalendarCorrection implements ValueCorrection {
  readonly #leaf: Leaf
  readonly #file: FileCalendar
  readonly #layout: Layout
  /** Right for dates, and for modern times in any zone. */
  readonly #inUtc: Scale

  constructor(leaf: Leaf, file: FileCalendar) {
    const { field } = leaf
    this.#leaf = leaf
    this.#file = file
    this.#layout = layoutOf(field)
    this.#inUtc =
      field.type === 'date'
        ? { rebase: DAYS, keysPerCount: 1n }
        : { rebase: IN_UTC, keysPerCount: KEYS_PER_SECOND[field.type === 'timestamp' ? field.unit : 'ns'] }
  }

  values(run: DecodedRun): DecodedRun {
    const values = run.values as Values
    const bytes = this.#rebased(values.bytes, run.levels.at(-1)?.validity)
    if (!bytes) throw this.#unknownZone()
    return bytes === values.bytes ? run : { ...run, values: { ...values, bytes } }
  }

  bound(stored: Uint8Array): Uint8Array | undefined {
    return stored.length === this.#layout.byteWidth ? this.#rebased(new Uint8Array(stored)) : stored
  }

  test(asked: Test): Test {
    const test = withKeys(asked)
    if (!test.keys.cuts.some(cut => isOldCut(this.#inUtc, cut as bigint))) return test
    const scale = this.#scale()
    const keys = storedKeys(scale ?? this.#inUtc, test.keys)
    const doubtful = scale ? [] : [keysDependingOnZone(this.#inUtc, test.keys)]
    // A summary has the marks of any of its files, so some of those may be in the Gregorian calendar.
    if (this.#file.isSummary()) return { ...test, keys: uniteAll([keys, test.keys, ...doubtful]) }
    if (doubtful.every(isEmpty)) return { ...test, keys }
    const undecidable = { test: { ...test, keys: doubtful[0] }, error: this.#unknownZone() }
    return { ...test, keys: uniteAll([keys, ...doubtful]), undecidable }
  }

  #scale(): Scale | undefined {
    const rebase = this.#leaf.field.type === 'date' ? DAYS : this.#file.seconds()
    return rebase && { ...this.#inUtc, rebase }
  }

  /** `stored` itself if it has no old value, and otherwise a copy. Undefined if that needs a zone that is not known. */
  #rebased(stored: Uint8Array, validity: Uint8Array | null = null): Uint8Array | undefined {
    const { byteWidth, searchBelow, read, write } = this.#layout
    const limit = firstModernKey(this.#inUtc)
    const search = searchBelow(limit)
    const words = new Int32Array(stored.buffer, stored.byteOffset, stored.length / 4)
    const slotCount = stored.length / byteWidth
    const source = viewOf(stored)
    let scale: Scale | undefined
    let copy: DataView | undefined
    for (let slot = search(words, 0); slot < slotCount; slot = search(words, slot + 1)) {
      // A null slot holds zeros, which as INT96 are a day in 4713 BC.
      if (!isPresent(validity, slot)) continue
      const key = read(source, slot * byteWidth)
      if (key >= limit) continue
      scale ??= this.#scale()
      if (!scale) return undefined
      copy ??= viewOf(new Uint8Array(stored))
      write(copy, slot * byteWidth, rebaseKey(scale, key))
    }
    return copy ? new Uint8Array(copy.buffer) : stored
  }

  #unknownZone(): ParquetError {
    const { timeZone } = this.#file
    const why =
      timeZone === undefined ? 'the file does not name that zone' : `this runtime does not know ${quote(timeZone)}`
    return new ParquetError(
      'UNSUPPORTED',
      `A timestamp before 1900 is in Spark's old hybrid Julian calendar. Its meaning depends on the writer's time zone, and ${why}. Leave out the column or these rows, or have a current Spark write the file again.`,
      { column: leafName(this.#leaf) },
    )
  }
}

/** Spark rebases neither local timestamps nor nanoseconds. */
function isHybrid(field: PrimitiveField, marks: SparkMarks, isOwnRewrite: boolean): boolean {
  if (field.type === 'date') return marks.hybridDateTime
  if (field.type === 'int96') return marks.hybridInt96
  if (field.type !== 'timestamp' || !field.utc) return false
  const mayHaveBeenInt96 = isOwnRewrite && field.unit === 'us'
  return (marks.hybridDateTime && field.unit !== 'ns') || (marks.hybridInt96 && mayHaveBeenInt96)
}

export function calendarCorrections(footer: Footer, marks: SparkMarks): Map<Leaf, ValueCorrection> {
  const { timeZone } = marks
  // Version 0.1.0 copied Spark's marks and values into the files that it rewrote, and turned INT96 into microseconds.
  // The originals may be gone, so these files are read in UTC where others would be refused.
  const isOwnRewrite = /^marquetry/.test(footer.raw.createdBy ?? '')
  let found: { seconds: Rebase | undefined } | undefined
  const lookUp = (): Rebase | undefined => {
    const zone = timeZone === undefined ? undefined : zoneNamed(timeZone)
    return zone ? secondsIn(zone) : isOwnRewrite ? IN_UTC : undefined
  }
  const file: FileCalendar = {
    timeZone,
    isSummary: () => footer.isSummary,
    seconds() {
      found ??= { seconds: lookUp() }
      return found.seconds
    },
  }
  const leaves = footer.leaves.filter(({ field }) => isHybrid(field, marks, isOwnRewrite))
  return new Map(leaves.map(leaf => [leaf, new CalendarCorrection(leaf, file)]))
}
