import { crc32 } from 'node:zlib'
import { expect } from 'vitest'
import { Fault, KernelFault, MAX_OFFSET, PageFlag } from '../../ts/backend/contract.ts'
import { ENCODED_WORDS, EncodedField, NO_POSITION } from '../../ts/backend/encode-contract.ts'
import { Encoding, nameOf, PageType, PhysicalType } from '../../ts/format/enums.ts'
import { keyReader } from '../../ts/format/order.ts'
import { decodeRun } from '../../ts/reference/chunk.ts'
import { encodeChunk } from '../../ts/reference/encode/chunk.ts'
import { bitmap } from '../support/byte-writer.js'
import { parseNesting } from '../support/columns.js'
import { packValues } from '../support/encode-jobs.js'
import { times } from '../support/random.js'
import { difference } from './checks.js'

const rowsOf = ({ pages }) =>
  times(pages.length / ENCODED_WORDS, row => [...pages.subarray(row * ENCODED_WORDS, (row + 1) * ENCODED_WORDS)])

function valueAt({ count, bytes, offsets }, position) {
  const width = bytes.length / count
  return offsets
    ? bytes.subarray(offsets[position], offsets[position + 1])
    : bytes.subarray(position * width, (position + 1) * width)
}

/** The page table with keys for positions, since any value with the bound's key will do. */
function keyedRows({ values, ordering }, chunk) {
  const keyOf = position => {
    if (position === NO_POSITION) return 'none'
    const value = valueAt(values, position)
    return String(keyReader(ordering, value)(0, value.length))
  }
  const isBound = field => field === EncodedField.MIN || field === EncodedField.MAX
  return rowsOf(chunk).map(row => row.map((word, field) => (isBound(field) ? keyOf(word) : word)))
}

/** For an UNCOMPRESSED job. Returns the chunk. */
export async function expectAsReference(encoder, job, label) {
  const chunk = await encoder.encode(job)
  const comparable = result => ({ ...result, pages: keyedRows(job, result) })
  expect(difference(comparable(chunk), comparable(encodeChunk(job)), 'chunk'), label).toBeNull()
  return chunk
}

function decodeJobOf(job, chunk, nesting) {
  const dictionaryRows = job.encoding === Encoding.RLE_DICTIONARY ? 1 : 0
  let end = 0
  const pages = rowsOf(chunk).flatMap(([storedSize, size, crc], row) => {
    const start = end
    end += storedSize
    expect(crc).toBe(crc32(chunk.bytes.subarray(start, end)))
    const word = 2 * (row - dictionaryRows)
    const [type, count] =
      word < 0
        ? [PageType.DICTIONARY_PAGE, chunk.entryCount]
        : [PageType.DATA_PAGE, job.pageEnds[word] - (job.pageEnds[word - 2] ?? 0)]
    return [type, job.encoding, 0, start, storedSize, size, count, 0, 0, crc, PageFlag.COMPRESSED]
  })
  expect(end).toBe(chunk.bytes.length)
  const { codec, physicalType, typeLength } = job
  const column = { codec, physicalType, typeLength, nesting: Uint8Array.from(parseNesting(nesting)), utf8: false }
  const rows = { skipRows: 0, rowCount: job.pageEnds.at(-2), selection: null, predicate: null, byteLimit: MAX_OFFSET }
  return { inputs: [chunk.bytes], pages: Uint32Array.from(pages), dictionary: null, ...column, ...rows }
}

/** The reference decoder must find `slots`, which are values or null, and the job's lists in the chunk. */
export function expectDecodesTo(kind, { job, slots }, chunk, nesting = '') {
  const { values, indices, levels, startedRows } = decodeRun(decodeJobOf(job, chunk, nesting))
  const empty = new Uint8Array(kind.width ?? 0)
  const filled = slots.map(slot => slot ?? empty)
  const expected = packValues(kind, filled)
  if (kind.physicalType === PhysicalType.BOOLEAN) expected.bytes = bitmap([...expected.bytes])
  const expanded = indices && slots.map((slot, i) => (slot ? valueAt(values, indices[i]) : empty))
  expect(difference(expanded ? packValues(kind, expanded) : values, expected, 'values')).toBeNull()
  const validity = slots.includes(null) ? bitmap(slots.map(Boolean)) : null
  expect(difference(levels.at(-1)?.validity ?? null, validity, 'validity')).toBeNull()
  const rowStarts = [...slots.keys()].filter(i => !job.repetition?.[i])
  expect(startedRows).toBe(rowStarts.length)
  if (job.maxRepetition > 0) expect([...levels[nesting.indexOf('*')].offsets]).toEqual([...rowStarts, slots.length])
}

/** The name of the job's fault, if it has one. */
export async function encodeFault(encoder, job) {
  try {
    await encoder.encode(job)
    return undefined
  } catch (error) {
    if (!(error instanceof KernelFault)) throw error
    return nameOf(Fault, error.fault)
  }
}
