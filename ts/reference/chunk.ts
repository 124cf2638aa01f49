// A whole job: every page is decoded in full, thinned to the rows asked for, and joined to the others.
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
import { packFlags } from '../format/bitmap.js'
import { Encoding, isDictionaryEncoding, PageType, PhysicalType, Repetition } from '../format/enums.js'
import { matcher } from './compare.js'
import type { Cursor } from './cursor.js'
import { openDeltaByteArray } from './delta.js'
import { decodeIndices, narrowIndices } from './dictionary.js'
import { assembleLevels, checkRepetitions, countEqual, flagSlots, type Levels, slotLevels } from './levels.js'
import { decodeDictionaryPage, decodeValues, openDataPage, pageAt } from './page.js'
import { RowSelector } from './selection.js'
import { unpack } from './unpack.js'
import { checkUtf8 } from './utf8.js'
import { concatenate, fixedValues, gather, spread, VARIABLE, widthOf } from './values.js'

const INDEX_WIDTH = 4

const joinBytes = (parts: Uint8Array[]): Uint8Array =>
  concatenate(
    parts.map(part => fixedValues(part.length, part)),
    1,
  ).bytes

function unpackBooleans({ count, bytes }: Values): Values {
  const flags = new Uint8Array(count)
  unpack(bytes, 0, 1, flags, 0, count)
  return fixedValues(count, flags)
}

class RunDecoder {
  readonly #job: DecodeJob
  readonly #width: number
  readonly #slotLevel: number[]
  readonly #rows: RowSelector
  readonly #keepsIndices: boolean
  readonly #levelParts: Levels[] = []
  readonly #valueParts: Values[] = []
  /** The job's predicate, or else nothing at all. */
  readonly #toOutput: (values: Values) => Values
  readonly #outputWidth: number
  /** In the form of the output. */
  #dictionary: Values | null
  #lastDefinition = 0
  #bytesLeft: number

  constructor(job: DecodeJob, pages: Uint32Array[]) {
    this.#job = job
    this.#bytesLeft = job.byteLimit
    this.#width = widthOf(job.physicalType, job.typeLength)
    this.#slotLevel = slotLevels(job.nesting)
    this.#rows = new RowSelector(job)
    const isBoolean = job.physicalType === PhysicalType.BOOLEAN
    this.#toOutput = job.predicate ? matcher(job.predicate, this.#width) : values => values
    this.#outputWidth = job.predicate ? 1 : this.#width
    this.#dictionary = job.dictionary && this.#toOutput(isBoolean ? unpackBooleans(job.dictionary) : job.dictionary)

    const dataPages = pages.filter(page => page[PageField.TYPE] !== PageType.DICTIONARY_PAGE)
    this.#keepsIndices =
      this.#outputWidth === VARIABLE &&
      (job.dictionary !== null || dataPages.length < pages.length) &&
      dataPages.every(page => isDictionaryEncoding(page[PageField.ENCODING]))
  }

  addDictionaryPage(page: Uint32Array): void {
    if (this.#dictionary) throw new KernelFault(Fault.BAD_JOB)
    const entries = concatenate([decodeDictionaryPage(this.#job, page)], this.#width)
    if (this.#job.utf8) checkUtf8(entries)
    this.#dictionary = this.#toOutput(entries)
  }

  addDataPage(page: Uint32Array): void {
    const maxDefinition = this.#job.nesting.length
    const maxRepetition = this.#slotLevel.length - 1
    const { levels, values } = openDataPage(this.#job, page, maxRepetition)
    if (page[PageField.FLAGS] & PageFlag.AFTER_GAP) {
      this.#rows.dropOpenRow()
      this.#lastDefinition = maxDefinition
    }
    if (levels.definition.length === 0) return
    if (maxRepetition > 0) checkRepetitions(levels, this.#slotLevel, this.#lastDefinition)
    this.#lastDefinition = levels.definition[levels.definition.length - 1]

    const kept = this.#rows.select(levels)
    this.#levelParts.push(kept.levels)
    // Writers leave out even the bit width where a page is all null.
    const valueCount = countEqual(levels.definition, maxDefinition)
    if (valueCount === 0 || kept.positions?.length === 0) return
    const part = this.#keptValues(page[PageField.ENCODING], values, valueCount, kept.positions)
    if (part.offsets) this.#bytesLeft -= part.bytes.length
    if (this.#bytesLeft < 0) throw new KernelFault(Fault.TOO_LARGE)
    this.#valueParts.push(part)
  }

  #keptValues(encoding: number, cursor: Cursor, count: number, positions: Uint32Array | null): Values {
    if (isDictionaryEncoding(encoding)) {
      if (!this.#dictionary) throw new KernelFault(Fault.BAD_DICTIONARY_INDEX)
      const all = decodeIndices(cursor, count, this.#dictionary)
      const indices = positions ? positions.map(position => all[position]) : all
      if (this.#keepsIndices) return fixedValues(indices.length, indices)
      return gather(this.#dictionary, this.#outputWidth, indices, this.#bytesLeft)
    }
    const hasByteArrays = this.#width === VARIABLE || this.#job.physicalType === PhysicalType.FIXED_LEN_BYTE_ARRAY
    if (encoding === Encoding.DELTA_BYTE_ARRAY && hasByteArrays) return this.#expandPrefixes(cursor, count, positions)
    const all = decodeValues(this.#job, encoding, cursor, count)
    return this.#output(positions ? gather(all, this.#width, positions) : all)
  }

  #expandPrefixes(cursor: Cursor, count: number, positions: Uint32Array | null): Values {
    // No value is longer than its page.
    const step = Math.max(Math.floor(this.#job.byteLimit / cursor.remaining), 1)
    const read = openDeltaByteArray(cursor, count, this.#width)
    const wanted = positions ?? new Uint32Array(count).map((_, position) => position)
    if (!this.#job.predicate) return this.#output(read(wanted, this.#width === VARIABLE ? this.#bytesLeft : undefined))
    const parts: Values[] = []
    for (let at = 0; at < wanted.length; at += step) parts.push(this.#output(read(wanted.subarray(at, at + step))))
    return concatenate(parts, this.#outputWidth)
  }

  #output(values: Values): Values {
    if (this.#job.utf8) checkUtf8(values)
    return this.#toOutput(values)
  }

  finish(): DecodedRun {
    const { nesting, physicalType, predicate } = this.#job
    const levels = {
      repetition: joinBytes(this.#levelParts.map(part => part.repetition)),
      definition: joinBytes(this.#levelParts.map(part => part.definition)),
    }
    const width = this.#keepsIndices ? INDEX_WIDTH : this.#outputWidth
    let values = concatenate(this.#valueParts, width)
    const run = { startedRows: this.#rows.startedRows, levels: assembleLevels(levels, nesting, values.count) }

    if (values.count < levels.definition.length) {
      const depth = this.#slotLevel.length - 1
      values = spread(values, width, flagSlots(levels, depth, this.#slotLevel[depth], nesting.length))
    }
    if (this.#keepsIndices && this.#dictionary) {
      const indices = narrowIndices(new Uint32Array(values.bytes.buffer), this.#dictionary)
      return { ...run, values: this.#job.dictionary ? null : this.#dictionary, indices }
    }
    if (physicalType === PhysicalType.BOOLEAN || predicate) values = fixedValues(values.count, packFlags(values.bytes))
    return { ...run, values, indices: null }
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
      if (index === 0 && pages[0][PageField.TYPE] === PageType.DICTIONARY_PAGE) decoder.addDictionaryPage(pages[0])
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
