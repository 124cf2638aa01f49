// A whole encode job, page by page.
import { Fault, KernelFault, type Values } from '../../backend/contract.js'
import { type EncodedChunk, type EncodeJob, NO_POSITION } from '../../backend/encode-contract.js'
import { compress } from '../../codecs/compress.js'
import { Output } from '../../codecs/output.js'
import { gather, widthOf } from '../../codecs/values.js'
import { Encoding, PhysicalType } from '../../format/enums.js'
import { crc32 } from '../../support/crc32.js'
import { levelBitWidth } from '../levels.js'
import { checkJob } from './check.js'
import { encodeDeltaBinaryPacked, encodeDeltaByteArray, encodeDeltaLengthByteArray } from './delta.js'
import { buildDictionary } from './dictionary.js'
import { encodeHybrid } from './hybrid.js'
import { encodeByteStreamSplit, encodePlain } from './plain.js'
import { buildBloomFilter, findBounds } from './statistics.js'

const { BOOLEAN, INT32, INT64, INT96, FIXED_LEN_BYTE_ARRAY } = PhysicalType
const NO_BOUNDS = [NO_POSITION, NO_POSITION, 0]

/** Their length in four bytes, then the hybrid encoding; nothing where the column has no such levels. */
function encodeLevels(levels: Uint8Array, maxLevel: number, out: Output): void {
  if (maxLevel === 0) return
  const start = out.reserve(4)
  encodeHybrid(levels, levelBitWidth(maxLevel), out)
  new DataView(out.buffer.buffer).setUint32(start, out.length - start - 4, true)
}

function encodeValues({ encoding, physicalType: type }: EncodeJob, values: Values, width: number, out: Output): void {
  const { count, bytes, offsets } = values
  if (encoding === Encoding.PLAIN && type === BOOLEAN) out.pack(bytes, 1, count)
  else if (encoding === Encoding.PLAIN) encodePlain(values, out)
  else if (encoding === Encoding.DELTA_BINARY_PACKED && type === INT32)
    encodeDeltaBinaryPacked(new Int32Array(bytes.buffer), out)
  else if (encoding === Encoding.DELTA_BINARY_PACKED && type === INT64)
    encodeDeltaBinaryPacked(new BigInt64Array(bytes.buffer), out)
  else if (encoding === Encoding.DELTA_LENGTH_BYTE_ARRAY && offsets) encodeDeltaLengthByteArray(values, offsets, out)
  else if (encoding === Encoding.DELTA_BYTE_ARRAY && (offsets || type === FIXED_LEN_BYTE_ARRAY)) {
    encodeDeltaByteArray(values, offsets ?? Int32Array.from({ length: count + 1 }, (_, i) => i * width), out)
  } else if (encoding === Encoding.BYTE_STREAM_SPLIT && !offsets && type !== BOOLEAN && type !== INT96) {
    encodeByteStreamSplit(values, width, out)
  } else throw new KernelFault(Fault.UNSUPPORTED_ENCODING)
}

/** Throws a KernelFault. */
export function encodeChunk(job: EncodeJob): EncodedChunk {
  const { values, pageEnds, maxRepetition, maxDefinition, ordering, bloomBlocks } = job
  const width = widthOf(job.physicalType, job.typeLength)
  checkJob(job, width)
  const picks = job.picks ?? new Uint32Array(values.count).map((_, position) => position)

  const [out, body] = [new Output(), new Output()]
  const table: number[] = []
  const endPage = (bounds: number[]): void => {
    const start = out.length
    compress(job.codec, body.finish(), out)
    table.push(out.length - start, body.length, crc32(out.buffer.subarray(start, out.length)), ...bounds)
    body.length = 0
  }

  const usesDictionary = job.encoding === Encoding.RLE_DICTIONARY && job.physicalType !== BOOLEAN
  const dictionary = usesDictionary ? buildDictionary(values, width, picks, job.dictionaryBytes) : undefined
  if (dictionary) {
    encodePlain(gather(values, width, dictionary.entries), body)
    endPage(NO_BOUNDS)
  }
  for (let word = 0; word < pageEnds.length; word += 2) {
    const [firstLevel, firstValue] = word === 0 ? [0, 0] : pageEnds.subarray(word - 2, word)
    const [levelEnd, valueEnd] = pageEnds.subarray(word, word + 2)
    const levelsOf = (levels: Uint8Array | null, otherwise: number): Uint8Array =>
      levels?.subarray(firstLevel, levelEnd) ?? new Uint8Array(levelEnd - firstLevel).fill(otherwise)
    encodeLevels(levelsOf(job.repetition, 0), maxRepetition, body)
    encodeLevels(levelsOf(job.definition, maxDefinition), maxDefinition, body)

    const pagePicks = picks.subarray(firstValue, valueEnd)
    if (dictionary) {
      // Never 0, which not every reader takes.
      const bitWidth = levelBitWidth(Math.max(dictionary.entries.length - 1, 1))
      body.byte(bitWidth)
      encodeHybrid(dictionary.indices.subarray(firstValue, valueEnd), bitWidth, body)
    } else encodeValues(job, gather(values, width, pagePicks), width, body)
    endPage(ordering ? findBounds(values, width, pagePicks, ordering) : NO_BOUNDS)
  }
  const bloom = bloomBlocks > 0 ? buildBloomFilter(values, width, dictionary?.entries ?? picks, bloomBlocks) : null
  return { bytes: out.finish(), pages: Uint32Array.from(table), entryCount: dictionary?.entries.length ?? 0, bloom }
}
