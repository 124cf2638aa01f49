// A whole job: each page is decoded in full, thinned to the rows asked for, and added to the result.

import {
  type DecodedRun,
  type DecodeJob,
  Fault,
  KernelFault,
  PAGE_WORDS,
  PageField,
  PageFlag,
  type Values,
} from '../backend/contract.js'
import { Cursor } from '../codecs/cursor.js'
import { checkUtf8 } from '../codecs/utf8.js'
import { fixedValues, gather, integersOf, VARIABLE, widthOf } from '../codecs/values.js'
import { packFlags } from '../format/bitmap.js'
import { Encoding, isDictionaryEncoding, PageType, PhysicalType, Repetition } from '../format/enums.js'
import { totalLength } from '../support/bytes.js'
import { sum } from '../support/sum.js'
import { Assembler } from './assembly.js'
import { matcher } from './compare.js'
import { openDeltaByteArray } from './delta.js'
import { decodeIndices, indexWidthFor } from './dictionary.js'
import { checkRepetitions, countEqual, slotLevels } from './levels.js'
import { decodeDictionaryPage, decodeValues, openDataPage, pageAt, storedBytes } from './page.js'
import { decodePlainBooleans } from './plain.js'
import { RowSelector } from './selection.js'
import { ValueBuilder } from './values.js'

const isDictionaryPage = (page: Uint32Array): boolean => page[PageField.TYPE] === PageType.DICTIONARY_PAGE

const unpackBooleans = ({ count, bytes }: Values): Values =>
  decodePlainBooleans(new Cursor(bytes, Fault.BAD_JOB), count)

/** The size of the dictionary, if the result is to be indices into it. */
function keptDictionarySize(job: DecodeJob, pages: Uint32Array[]): number | undefined {
  if (job.predicate || job.physicalType !== PhysicalType.BYTE_ARRAY) return undefined
  if (!pages.every(page => isDictionaryPage(page) || isDictionaryEncoding(page[PageField.ENCODING]))) return undefined
  return job.dictionary?.count ?? pages.find(isDictionaryPage)?.[PageField.LEVEL_COUNT]
}

/** How many levels to make room for at first. Claims are believed only in proportion to the bytes that are there. */
function forecast(job: DecodeJob, pages: Uint32Array[], rows: RowSelector, width: number): number {
  const levelCount = sum(pages, page => (isDictionaryPage(page) ? 0 : page[PageField.LEVEL_COUNT]))
  const credibleBytes = 2 ** 22 + 32 * totalLength(job.inputs)
  const takesWholeLists = job.nesting.includes(Repetition.REPEATED) && job.skipRows === 0 && !job.selection
  const expected = takesWholeLists ? levelCount : rows.countWanted(levelCount)
  return Math.min(expected, Math.floor(Math.min(credibleBytes, 2 ** 30) / Math.max(width, 4)))
}

class RunDecoder {
  readonly #job: DecodeJob
  readonly #width: number
  readonly #slotLevel: number[]
  readonly #rows: RowSelector
  readonly #keepsIndices: boolean
  readonly #assembler: Assembler
  readonly #values: ValueBuilder
  /** The job's predicate, or else nothing at all. */
  readonly #toOutput: (values: Values) => Values
  /** In the form of the output. */
  #dictionary: Values | null
  #lastDefinition = 0

  constructor(job: DecodeJob, pages: Uint32Array[]) {
    this.#job = job
    this.#width = widthOf(job.physicalType, job.typeLength)
    this.#slotLevel = slotLevels(job.nesting)
    this.#rows = new RowSelector(job)
    const isBoolean = job.physicalType === PhysicalType.BOOLEAN
    this.#toOutput = job.predicate ? matcher(job.predicate, this.#width) : values => values
    this.#dictionary = job.dictionary && this.#toOutput(isBoolean ? unpackBooleans(job.dictionary) : job.dictionary)

    const entryCount = keptDictionarySize(job, pages)
    this.#keepsIndices = entryCount !== undefined
    const outputWidth = entryCount !== undefined ? indexWidthFor(entryCount) : job.predicate ? 1 : this.#width
    const expectedCount = forecast(job, pages, this.#rows, outputWidth)
    this.#assembler = new Assembler(job.nesting, expectedCount)
    this.#values = new ValueBuilder(outputWidth, expectedCount)
  }

  get #bytesLeft(): number {
    return this.#job.byteLimit - this.#values.byteLength
  }

  addDictionaryPage(page: Uint32Array): void {
    if (this.#dictionary) throw new KernelFault(Fault.BAD_JOB)
    this.#dictionary = this.#output(decodeDictionaryPage(this.#job, page))
  }

  addDataPage(page: Uint32Array): void {
    const type = page[PageField.TYPE]
    if (type !== PageType.DATA_PAGE && type !== PageType.DATA_PAGE_V2) throw new KernelFault(Fault.BAD_JOB)
    const stored = storedBytes(this.#job, page)
    const count = page[PageField.LEVEL_COUNT]
    const maxDefinition = this.#job.nesting.length
    const maxRepetition = this.#slotLevel.length - 1
    if (maxRepetition === 0 && count > 0 && this.#rows.countWanted(count) === 0) {
      this.#rows.startedRows += count
      return
    }

    const { levels, values } = openDataPage(this.#job, page, stored, maxRepetition)
    if (page[PageField.FLAGS] & PageFlag.AFTER_GAP) {
      this.#rows.dropOpenRow()
      this.#lastDefinition = maxDefinition
    }
    if (count === 0) return
    const { repetition, definition } = levels
    if (repetition && definition) {
      checkRepetitions(repetition, definition, this.#slotLevel, this.#lastDefinition)
      this.#lastDefinition = definition[count - 1]
    }
    const valueCount = definition ? countEqual(definition, maxDefinition) : count
    const kept = this.#rows.select(levels)
    this.#assembler.add(kept.levels)
    // Writers leave out even the bit width where a page is all null.
    if (valueCount === 0 || kept.positions?.length === 0) return
    this.#addValues(page[PageField.ENCODING], values, valueCount, kept.positions)
    if (this.#bytesLeft < 0) throw new KernelFault(Fault.TOO_LARGE)
  }

  #addValues(encoding: number, cursor: Cursor, count: number, positions: Uint32Array | null): void {
    const hasByteArrays = this.#width === VARIABLE || this.#job.physicalType === PhysicalType.FIXED_LEN_BYTE_ARRAY
    if (isDictionaryEncoding(encoding)) {
      this.#addIndices(cursor, count, positions)
    } else if (encoding === Encoding.DELTA_BYTE_ARRAY && hasByteArrays) {
      this.#expandPrefixes(cursor, count, positions)
    } else {
      const all = decodeValues(this.#job, encoding, cursor, count)
      this.#values.append(this.#output(positions ? gather(all, this.#width, positions) : all))
    }
  }

  #addIndices(cursor: Cursor, count: number, positions: Uint32Array | null): void {
    if (!this.#dictionary) throw new KernelFault(Fault.BAD_DICTIONARY_INDEX)
    const all = decodeIndices(cursor, count, this.#dictionary)
    const indices = positions ? positions.map(position => all[position]) : all
    if (this.#keepsIndices) integersOf(this.#values.extend(indices.length), this.#values.width).set(indices)
    else this.#values.appendFrom(this.#dictionary, indices, this.#bytesLeft)
  }

  #expandPrefixes(cursor: Cursor, count: number, positions: Uint32Array | null): void {
    const { byteLimit, predicate } = this.#job
    // No value is longer than its page.
    const step = predicate ? Math.max(Math.floor(byteLimit / cursor.remaining), 1) : count
    const limit = this.#values.width === VARIABLE ? this.#bytesLeft : undefined
    const read = openDeltaByteArray(cursor, count, this.#width)
    const wanted = positions ?? new Uint32Array(count).map((_, position) => position)
    for (let at = 0; at < wanted.length; at += step) {
      this.#values.append(this.#output(read(wanted.subarray(at, at + step), limit)))
    }
  }

  #output(values: Values): Values {
    if (this.#job.utf8) checkUtf8(values)
    return this.#toOutput(values)
  }

  finish(): DecodedRun {
    const { physicalType, predicate, dictionary } = this.#job
    const run = { startedRows: this.#rows.startedRows, levels: this.#assembler.finish() }
    const leaf = run.levels.at(-1)
    const values = this.#values.finish(leaf?.validity ?? null, leaf?.nullCount ?? 0)
    if (this.#keepsIndices) {
      const indices = integersOf(values.bytes, this.#values.width)
      return { ...run, values: dictionary ? null : this.#dictionary, indices }
    }
    const isBitmap = physicalType === PhysicalType.BOOLEAN || predicate
    return { ...run, values: isBitmap ? fixedValues(values.count, packFlags(values.bytes)) : values, indices: null }
  }
}

function holdsItsValues({ count, bytes, offsets }: Values, { physicalType, typeLength }: DecodeJob): boolean {
  if (physicalType === PhysicalType.BOOLEAN) return count <= bytes.length * 8
  const width = widthOf(physicalType, typeLength)
  if (width !== VARIABLE) return count * width <= bytes.length
  return offsets !== null && offsets[count] <= bytes.length
}

function isConsistent(job: DecodeJob): boolean {
  return (
    job.pages.length % PAGE_WORDS === 0 &&
    job.nesting.length <= 255 &&
    job.nesting.every(repetition => repetition === Repetition.OPTIONAL || repetition === Repetition.REPEATED) &&
    (job.selection === null || job.rowCount <= job.selection.length * 8) &&
    (job.dictionary === null || holdsItsValues(job.dictionary, job))
  )
}

/** Throws a KernelFault. */
export function decodeRun(job: DecodeJob): DecodedRun {
  if (!isConsistent(job)) throw new KernelFault(Fault.BAD_JOB)
  const pages = Array.from({ length: job.pages.length / PAGE_WORDS }, (_, index) => pageAt(job, index))
  const decoder = new RunDecoder(job, pages)
  let index = 0
  try {
    for (; index < pages.length; index++) {
      if (index === 0 && isDictionaryPage(pages[0])) decoder.addDictionaryPage(pages[0])
      else decoder.addDataPage(pages[index])
    }
    index = -1
    return decoder.finish()
  } catch (error) {
    // Engines report an allocation that failed as a RangeError.
    if (error instanceof RangeError) throw new KernelFault(Fault.OUT_OF_MEMORY, index)
    if (error instanceof KernelFault) error.page = index
    throw error
  }
}
