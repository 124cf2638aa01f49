// A page here is its row of the page table under camelCase names, with its stored bytes as `body`.
import { crc32 } from 'node:zlib'
import { PAGE_WORDS, PageField, PageFlag } from '../../ts/backend/contract.ts'
import { Codec, Encoding, PageType, PhysicalType, Repetition } from '../../ts/format/enums.ts'
import { bitWidth, concat, lengthPrefixed } from './byte-writer.js'
import { compress } from './codecs.js'
import { encodeBitPacked, encodeHybrid, encodePlain } from './encodings.js'

function store(random, codec, bareLevels, rest) {
  const uncompressedSize = bareLevels.length + rest.length
  // Pages that the facade has decompressed, or that a V2 writer left alone, sit among compressed ones.
  if (codec === Codec.UNCOMPRESSED || random.chance(0.1)) {
    return { body: concat([bareLevels, rest]), uncompressedSize, flags: 0 }
  }
  return { body: concat([bareLevels, compress(random, codec, rest)]), uncompressedSize, flags: PageFlag.COMPRESSED }
}

export function dictionaryPage(random, { physicalType }, entries, codec) {
  const encoding = random.pick([Encoding.PLAIN, Encoding.PLAIN_DICTIONARY])
  const stored = store(random, codec, [], encodePlain(entries, physicalType))
  return { type: PageType.DICTIONARY_PAGE, encoding, levelCount: entries.length, ...stored }
}

/** Puts shredded `levels` before an encoded values section. */
export function dataPage(random, { nesting }, levels, values, { encoding, version, codec, bitPackedShare }) {
  const maxRepetition = nesting.filter(repetition => repetition === Repetition.REPEATED).length
  let flags = 0
  const section = (kind, maximum, bitPackedFlag) => {
    if (maximum === 0) return []
    const numbers = levels.map(level => level[kind])
    if (version === 1 && random.chance(bitPackedShare)) {
      flags |= bitPackedFlag
      return encodeBitPacked(numbers, bitWidth(maximum))
    }
    const runs = encodeHybrid(random, numbers, bitWidth(maximum))
    return version === 1 ? lengthPrefixed(runs) : runs
  }
  const repetition = section('repetition', maxRepetition, PageFlag.BIT_PACKED_REPETITION)
  const definition = section('definition', nesting.length, PageFlag.BIT_PACKED_DEFINITION)
  const page = { encoding, levelCount: levels.length }
  if (version === 1) {
    const stored = store(random, codec, [], concat([repetition, definition, values]))
    return { ...page, ...stored, type: PageType.DATA_PAGE, flags: flags | stored.flags }
  }
  const stored = store(random, codec, concat([repetition, definition]), values)
  const sizes = { repetitionSize: repetition.length, definitionSize: definition.length }
  return { ...page, ...stored, ...sizes, type: PageType.DATA_PAGE_V2 }
}

export const withFlag = (page, flag) => ({ ...page, flags: (page.flags ?? 0) | flag })

export const withCrc = page => ({ ...withFlag(page, PageFlag.HAS_CRC), crc: crc32(page.body) })

function pageWords(page) {
  const words = new Uint32Array(PAGE_WORDS)
  words[PageField.TYPE] = page.type ?? PageType.DATA_PAGE
  words[PageField.ENCODING] = page.encoding ?? Encoding.PLAIN
  words[PageField.INPUT] = page.input
  words[PageField.BYTE_OFFSET] = page.byteOffset
  words[PageField.STORED_SIZE] = page.storedSize ?? page.body.length
  words[PageField.UNCOMPRESSED_SIZE] = page.uncompressedSize ?? page.body.length
  words[PageField.LEVEL_COUNT] = page.levelCount
  words[PageField.REPETITION_SIZE] = page.repetitionSize ?? 0
  words[PageField.DEFINITION_SIZE] = page.definitionSize ?? 0
  words[PageField.CRC] = page.crc ?? 0
  words[PageField.FLAGS] = page.flags ?? 0
  return words
}

/**
 * A job over `pages`, by default for every row of a required INT32 column. The bodies are spread over inputs that
 * start at any alignment, with junk between pages and nothing after an input's last.
 */
export function jobOf(random, pages, fields = {}) {
  const inputs = []
  const table = new Uint32Array(pages.length * PAGE_WORDS)
  let parts = []
  let byteOffset = 0
  pages.forEach((page, i) => {
    const header = random.bytes(random.between(0, 9))
    parts.push(header, page.body)
    byteOffset += header.length
    table.set(pageWords({ input: inputs.length, byteOffset, ...page }), i * PAGE_WORDS)
    byteOffset += page.body.length
    if (i === pages.length - 1 || random.chance(0.2)) {
      const misalignment = random.between(0, 15)
      inputs.push(concat([new Uint8Array(misalignment), ...parts]).subarray(misalignment))
      parts = []
      byteOffset = 0
    }
  })
  const dataPages = pages.filter(page => page.type !== PageType.DICTIONARY_PAGE)
  return {
    inputs,
    pages: table,
    codec: Codec.UNCOMPRESSED,
    physicalType: PhysicalType.INT32,
    typeLength: 0,
    utf8: false,
    dictionary: null,
    skipRows: 0,
    rowCount: dataPages.reduce((sum, page) => sum + page.levelCount, 0),
    selection: null,
    predicate: null,
    byteLimit: 2 ** 31 - 1,
    ...fields,
    nesting: Uint8Array.from(fields.nesting ?? []),
  }
}
