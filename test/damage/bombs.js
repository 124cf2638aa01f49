// Small files that claim, or really expand to, far more than they store.
import { Codec, Encoding, PageType } from '../../ts/format/enums.ts'
import { ByteWriter, concat, lengthPrefixed, littleEndian32 } from '../support/byte-writer.js'
import { buildFile, group, primitive, requiredPage, smallFile, UTF8 } from '../support/files.js'
import { times } from '../support/random.js'

/** Run lengths of levels, as `[count, level]`. */
const levels = (...runs) =>
  lengthPrefixed(
    concat(
      runs.map(([count, level]) =>
        new ByteWriter()
          .varint(2 * count)
          .byte(level)
          .finish(),
      ),
    ),
  )
const page = (levelCount, encoding, ...parts) => ({
  type: PageType.DATA_PAGE,
  levelCount,
  encoding,
  body: concat(parts),
})
const nullPage = count => page(count, Encoding.PLAIN, levels([count, 0]))
const dictionaryOf = (value, type) => ({ ...requiredPage([value], type), type: PageType.DICTIONARY_PAGE })
const firstEntry = (count, ...before) => page(count, Encoding.RLE_DICTIONARY, ...before, Uint8Array.of(0))
const columns = (count, repetition, type, extra) =>
  times(count, index => primitive(repetition, type, `c${index}`, extra))

const fileOf = (fields, rowCount, chunk, rowGroupCount = 1) =>
  buildFile(
    fields,
    times(rowGroupCount, () => ({ rowCount, chunks: fields.map(() => chunk) })),
  )

export const claimingRows = (rowCount, chunk) =>
  fileOf(columns(1, 'REQUIRED', 'INT32'), rowCount, { pages: [requiredPage([1, 2, 3])], ...chunk })

export const withoutColumns = rowCount => fileOf([], rowCount)

export const claimingPage = (codec, uncompressedSize, body = new Uint8Array(20)) =>
  claimingRows(3, { codec, pages: [{ ...requiredPage([1, 2, 3]), body, uncompressedSize }] })

/** A sound page of the numbers 1 to 3, in a ZSTD frame that asks for a window of 1 GiB. */
export const hugeWindow = () =>
  claimingPage(Codec.ZSTD, 12, concat([[0x28, 0xb5, 0x2f, 0xfd, 0, 160, 97, 0, 0], requiredPage([1, 2, 3]).body]))

export const allNull = (pageCount, pageRows, type = 'INT64', extra = {}) =>
  fileOf(columns(1, 'OPTIONAL', type, extra), pageCount * pageRows, {
    pages: times(pageCount, () => nullPage(pageRows)),
  })

/** Each row is a page of `length` elements. */
export function longLists(columnCount, rowCount, length) {
  const list = firstEntry(length, levels([1, 0], [length - 1, 1]), levels([length, 1]))
  const pages = [dictionaryOf(7), ...times(rowCount, () => list)]
  return fileOf(columns(columnCount, 'REPEATED', 'INT32'), rowCount, { pages })
}

/** Every row has the same long value. A last PLAIN page makes the reader spell them all out. */
export function longEntries({ columnCount = 1, rowCount, isText = true, fallsBack = false }) {
  const last = fallsBack ? requiredPage(['x'], 'BYTE_ARRAY') : firstEntry(1)
  const pages = [dictionaryOf('x'.repeat(20_000), 'BYTE_ARRAY'), firstEntry(rowCount - 1), last]
  return fileOf(columns(columnCount, 'REQUIRED', 'BYTE_ARRAY', isText ? UTF8 : {}), rowCount, { pages })
}

/** DELTA_BINARY_PACKED of `count` numbers, from `first` in equal steps, in one block. */
const steps = (count, first, step) =>
  new ByteWriter()
    .varint(2 ** 20)
    .varint(1)
    .varint(count)
    .zigzag(first)
    .zigzag(step)
    .byte(0)
    .finish()

/** Each value is the one before it and ten more bytes. */
export function growingPrefixes(rowCount) {
  const suffixes = new Uint8Array(10 * rowCount).fill(120)
  const pages = [page(rowCount, Encoding.DELTA_BYTE_ARRAY, steps(rowCount, 0, 10), steps(rowCount, 10, 0), suffixes)]
  return fileOf(columns(1, 'REQUIRED', 'BYTE_ARRAY', UTF8), rowCount, { pages })
}

/** Twenty million column orders of one byte each. */
export function crowdedFooter(count = 20_000_000) {
  const list = new ByteWriter().bytes([0x79, 0xfc]).varint(count).finish()
  const footer = lengthPrefixed(concat([list, new Uint8Array(count + 1)]))
  return concat([Buffer.from('PAR1'), footer.subarray(4), footer.subarray(0, 4), Buffer.from('PAR1')])
}

/** A thousand columns that all point at the first one's thousands of pages. */
export function sharedChunks(rowCount = 5000) {
  const pages = Array(rowCount).fill(requiredPage([1]))
  const fields = columns(1000, 'REQUIRED', 'INT32')
  const chunks = fields.map((_, index) => ({ pages: index === 0 ? pages : [], meta: { 7: 2n ** 30n, 9: 4n } }))
  return buildFile(fields, [{ rowCount, chunks }])
}

/** A large array with offsets of one byte. */
export function crowdedVariant(count = 2 ** 22 + 1) {
  const value = concat([[0x13], littleEndian32(count), new Uint8Array(count + 1)])
  const parts = ['metadata', 'value'].map(name => primitive('REQUIRED', 'BYTE_ARRAY', name))
  const pages = [Uint8Array.of(1, 0, 0), value].map(bytes => page(1, Encoding.PLAIN, lengthPrefixed(bytes)))
  return smallFile([group('REQUIRED', 'v', parts, { 10: { 16: {} } })], 1, ...pages)
}
