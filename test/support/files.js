// Whole files built by hand, for shapes and faults that no writer at hand produces.
import { mkdtempSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll } from 'vitest'
import { Codec, Encoding, PageType, PhysicalType, Repetition } from '../../ts/format/enums.ts'
import { concat, littleEndian32 } from './byte-writer.js'
import { utf8Bytes } from './columns.js'
import { encodePlain } from './encodings.js'
import { dataPage } from './pages.js'
import { Random } from './random.js'
import { thrift } from './thrift.js'

export const BACKENDS = ['native', 'wasm', 'ts']

export const isWindows = process.platform === 'win32'

export const fixture = name => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url))

/** Call at the top of a test file; the folder goes when its tests end. */
export function scratchFolder() {
  // The temporary folder is behind a link on macOS, and may have a shortened name on Windows.
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'marquetry-')))
  // Windows keeps a folder for as long as a file in it is open.
  afterAll(() => rm(folder, { recursive: true, force: true }).catch(error => isWindows || Promise.reject(error)))
  return name => join(folder, name)
}

/** Schema elements in the footer's order. `extra` holds further Thrift fields by number. */
export const primitive = (repetition, type, name, extra = {}) => [
  { 1: PhysicalType[type], 3: Repetition[repetition], 4: name, ...extra },
]
export const group = (repetition, name, children, extra = {}) => [
  { 3: Repetition[repetition], 4: name, 5: children.length, ...extra },
  ...children.flat(),
]

export const UTF8 = { 6: 0 }
export const MAP = { 6: 1 }
export const MAP_KEY_VALUE = { 6: 2 }
export const LIST = { 6: 3 }

export const int32 = value => littleEndian32(value >>> 0)

function pageHeader(page) {
  const { type, levelCount, encoding, body } = page
  const header = { 1: type, 2: page.uncompressedSize ?? body.length, 3: page.storedSize ?? body.length }
  if (page.crc !== undefined) header[4] = page.crc | 0
  if (type === PageType.DICTIONARY_PAGE) header[7] = { 1: levelCount, 2: encoding }
  if (type === PageType.DATA_PAGE) header[5] = { 1: levelCount, 2: encoding, 3: Encoding.RLE, 4: Encoding.RLE }
  if (type === PageType.DATA_PAGE_V2) {
    const { definitionSize, repetitionSize, flags } = page
    header[8] = {
      1: levelCount,
      2: 0,
      3: levelCount,
      4: encoding,
      5: definitionSize,
      6: repetitionSize,
      7: !!(flags & 1),
    }
  }
  return thrift({ ...header, ...page.header })
}

/** A PLAIN V1 page of `[repetition, definition, value?]` entries; values are INT32 numbers, or text or bytes. */
export function plainPage(nesting, entries, type = 'INT32') {
  const toBytes = value =>
    typeof value === 'number' ? int32(value) : typeof value === 'string' ? utf8Bytes(value) : value
  const values = entries.flatMap(([, , value]) => (value === undefined ? [] : [toBytes(value)]))
  const levels = entries.map(([repetition, definition]) => ({ repetition, definition }))
  const choices = { encoding: Encoding.PLAIN, version: 1, codec: Codec.UNCOMPRESSED, bitPackedShare: 0 }
  return dataPage(new Random(1), { nesting }, levels, encodePlain(values, PhysicalType[type]), choices)
}

export const requiredPage = (values, type) =>
  plainPage(
    [],
    values.map(value => [0, 0, value]),
    type,
  )

/**
 * `rowGroups` are `{ rowCount, chunks }`, and a chunk is `{ pages, codec?, meta?, chunk? }`, where the last two, like
 * `footer`, override Thrift fields by number.
 */
export function buildFile(fields, rowGroups, footer = {}) {
  const elements = fields.flat()
  const types = elements.flatMap(element => (element[5] === undefined ? [element[1]] : []))
  const parts = [utf8Bytes('PAR1')]
  let position = 4
  const append = bytes => {
    parts.push(bytes)
    position += bytes.length
  }
  const groups = rowGroups.map(({ rowCount, chunks }) => ({
    1: chunks.map(({ pages, codec = Codec.UNCOMPRESSED, meta, chunk }, index) => {
      const start = position
      for (const page of pages) append(concat([pageHeader(page), page.body]))
      const dataPages = pages.filter(page => page.type !== PageType.DICTIONARY_PAGE)
      const levelCount = dataPages.reduce((sum, page) => sum + (page.levelCount ?? 0), 0)
      const size = BigInt(position - start)
      const encodings = [...new Set(pages.map(page => page.encoding ?? 0))]
      return {
        2: 0n,
        3: {
          1: types[index],
          2: encodings,
          4: codec,
          5: BigInt(levelCount),
          6: size,
          7: size,
          9: BigInt(start),
          ...meta,
        },
        ...chunk,
      }
    }),
    3: BigInt(rowCount),
  }))
  const bytes = thrift({ 1: 1, 2: [{ 4: 'root', 5: fields.length }, ...elements], 3: 0n, 4: groups, ...footer })
  return concat([...parts, bytes, littleEndian32(bytes.length), utf8Bytes('PAR1')])
}

/** A file of one row group with one page for each leaf. */
export const smallFile = (fields, rowCount, ...pages) =>
  buildFile(fields, [{ rowCount, chunks: pages.map(page => ({ pages: [page] })) }])

export const failureOf = work =>
  Promise.resolve()
    .then(work)
    .then(
      () => Promise.reject(new Error('Expected a failure')),
      error => error,
    )
