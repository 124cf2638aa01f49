// One row of the page table, opened into its levels and its values.
import {
  type DecodeJob,
  Fault,
  KernelFault,
  PAGE_WORDS,
  PageField,
  PageFlag,
  type Values,
} from '../backend/contract.js'
import { Cursor } from '../codecs/cursor.js'
import { Scratch } from '../codecs/scratch.js'
import { fixedValues, VARIABLE, widthOf } from '../codecs/values.js'
import { Encoding, PageType, PhysicalType } from '../format/enums.js'
import { crc32 } from '../support/crc32.js'
import { decodeByteStreamSplit } from './byte_stream_split.js'
import { decompress } from './codec.js'
import { decodeDeltaBinaryPacked, decodeDeltaLengthByteArray } from './delta.js'
import { decodeHybrid } from './hybrid.js'
import { areAllHighest, decodeLevels, type Levels, levelBitWidth, type StoredLevels } from './levels.js'
import { decodePlainBooleans, decodePlainByteArrays, decodePlainFixed } from './plain.js'

const { BOOLEAN, INT32, INT64, INT96, BYTE_ARRAY } = PhysicalType

const repetitionScratch = new Scratch()
const definitionScratch = new Scratch()
const dictionaryScratch = new Scratch()

export const pageAt = (job: DecodeJob, index: number): Uint32Array =>
  job.pages.subarray(index * PAGE_WORDS, (index + 1) * PAGE_WORDS)

/** The page's body, checked against its CRC. */
export function storedBytes(job: DecodeJob, page: Uint32Array): Uint8Array {
  const input = job.inputs.at(page[PageField.INPUT])
  const end = page[PageField.BYTE_OFFSET] + page[PageField.STORED_SIZE]
  if (!input || end > input.length) throw new KernelFault(Fault.BAD_JOB)
  const stored = input.subarray(page[PageField.BYTE_OFFSET], end)
  if (page[PageField.FLAGS] & PageFlag.HAS_CRC && crc32(stored) !== page[PageField.CRC]) {
    throw new KernelFault(Fault.CRC_MISMATCH)
  }
  return stored
}

function uncompressed(job: DecodeJob, page: Uint32Array, bytes: Uint8Array, levelBytes = 0): Uint8Array {
  if (!(page[PageField.FLAGS] & PageFlag.COMPRESSED)) return bytes
  if (page[PageField.UNCOMPRESSED_SIZE] < levelBytes) throw new KernelFault(Fault.BAD_LEVELS)
  return decompress(job.codec, bytes, page[PageField.UNCOMPRESSED_SIZE] - levelBytes)
}

/** Byte arrays get memory of their own. Items are good until the next dictionary. */
export function decodeDictionaryPage(job: DecodeJob, page: Uint32Array): Values {
  const cursor = new Cursor(uncompressed(job, page, storedBytes(job, page)), Fault.BAD_VALUES)
  const entries = decodeValues(job, Encoding.PLAIN, cursor, page[PageField.LEVEL_COUNT])
  if (entries.offsets) return entries
  const items = dictionaryScratch.bytes(entries.bytes.length)
  items.set(entries.bytes)
  return fixedValues(entries.count, items)
}

/** The result is good until the next page. */
export function openDataPage(
  job: DecodeJob,
  page: Uint32Array,
  stored: Uint8Array,
  maxRepetition: number,
): { levels: Levels; values: Cursor } {
  const isV2 = page[PageField.TYPE] === PageType.DATA_PAGE_V2
  const cursor = new Cursor(isV2 ? stored : uncompressed(job, page, stored), Fault.BAD_LEVELS)
  const count = page[PageField.LEVEL_COUNT]

  const takeLevels = (maxLevel: number, sizeField: number, bitPackedFlag: number): StoredLevels => {
    if (isV2) return { bytes: cursor.take(page[sizeField]), isBitPacked: false, maxLevel }
    const isBitPacked = maxLevel === 0 || (page[PageField.FLAGS] & bitPackedFlag) !== 0
    const byteLength = isBitPacked ? Math.ceil((count * levelBitWidth(maxLevel)) / 8) : cursor.uint(4)
    return { bytes: cursor.take(byteLength), isBitPacked, maxLevel }
  }
  const repetition = takeLevels(maxRepetition, PageField.REPETITION_SIZE, PageFlag.BIT_PACKED_REPETITION)
  const definition = takeLevels(job.nesting.length, PageField.DEFINITION_SIZE, PageFlag.BIT_PACKED_DEFINITION)
  const isFlat = maxRepetition === 0
  const levels = {
    count,
    repetition: isFlat ? null : decodeLevels(repetition, count, repetitionScratch),
    definition: isFlat && areAllHighest(definition, count) ? null : decodeLevels(definition, count, definitionScratch),
  }

  const rest = cursor.bytes.subarray(cursor.position)
  const values = new Cursor(isV2 ? uncompressed(job, page, rest, cursor.position) : rest, Fault.BAD_VALUES)
  return { levels, values }
}

function decodeRleBooleans(cursor: Cursor, count: number): Values {
  const flags = new Uint8Array(count)
  if (decodeHybrid(new Cursor(cursor.take(cursor.uint(4)), Fault.BAD_VALUES), 1, flags) > 1) cursor.fail()
  return fixedValues(count, flags)
}

/** Every encoding but the dictionary's and DELTA_BYTE_ARRAY. Byte arrays get memory of their own. */
export function decodeValues(job: DecodeJob, encoding: number, cursor: Cursor, count: number): Values {
  const type = job.physicalType
  const width = widthOf(type, job.typeLength)
  if (encoding === Encoding.PLAIN) {
    if (type === BOOLEAN) return decodePlainBooleans(cursor, count)
    return width === VARIABLE ? decodePlainByteArrays(cursor, count) : decodePlainFixed(cursor, count, width)
  }
  if (encoding === Encoding.RLE && type === BOOLEAN) return decodeRleBooleans(cursor, count)
  if (encoding === Encoding.DELTA_BINARY_PACKED && (type === INT32 || type === INT64)) {
    return decodeDeltaBinaryPacked(cursor, count, width)
  }
  if (encoding === Encoding.DELTA_LENGTH_BYTE_ARRAY && type === BYTE_ARRAY) {
    const values = decodeDeltaLengthByteArray(cursor, count)
    return { ...values, bytes: new Uint8Array(values.bytes) }
  }
  if (encoding === Encoding.BYTE_STREAM_SPLIT && type !== BOOLEAN && type !== INT96 && type !== BYTE_ARRAY) {
    return decodeByteStreamSplit(cursor, count, width)
  }
  throw new KernelFault(Fault.UNSUPPORTED_ENCODING)
}
