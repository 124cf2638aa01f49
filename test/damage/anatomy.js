// A file taken apart into Thrift trees and page bodies, and put together again with its offsets and sizes mended.
// The checksums of its structs are left out, as they would hide every other check from the mutator.
import { concat, littleEndian32 } from '../support/byte-writer.js'
import { fieldOf, isInteger, parseStruct, serialize } from './thrift-tree.js'

const MAGIC = new TextEncoder().encode('PAR1')
const DICTIONARY_PAGE = 2n
const numberOf = node => Number(node?.value ?? 0)

/** No field of the specification has a number this high in a footer, a page header or an index. */
const FIRST_CHECKSUM_FIELD = 16

function parseWithoutChecksum(bytes, start) {
  const { tree, end } = parseStruct(bytes, start)
  tree.value = tree.value.filter(field => field.id < FIRST_CHECKSUM_FIELD)
  return { tree, end }
}

function dissectChunk(bytes, chunk) {
  const meta = fieldOf(chunk, 3)
  const [size, dataOffset, dictionaryOffset, bloomOffset, bloomLength] = [7, 9, 11, 14, 15].map(id => fieldOf(meta, id))
  const start = numberOf(dictionaryOffset) || numberOf(dataOffset)
  const pages = []
  for (let at = start; at < start + numberOf(size); ) {
    const { tree, end } = parseWithoutChecksum(bytes, at)
    at = end + numberOf(fieldOf(tree, 3))
    const isDictionary = fieldOf(tree, 1).value === DICTIONARY_PAGE
    pages.push({ tree, isDictionary, bodyOffset: end, body: bytes.slice(end, at) })
  }
  const extra = (offset, length, hasBody) => {
    if (!offset) return undefined
    const { tree, end } = parseWithoutChecksum(bytes, numberOf(offset))
    return { tree, offset, length, body: bytes.slice(end, hasBody ? end + numberOf(fieldOf(tree, 1)) : end) }
  }
  const offsetIndex = extra(fieldOf(chunk, 4), fieldOf(chunk, 5))
  const locations = fieldOf(offsetIndex?.tree, 1)?.value ?? []
  for (const [index, page] of pages.filter(page => !page.isDictionary).entries())
    Object.assign(page, { offset: fieldOf(locations[index], 1), length: fieldOf(locations[index], 2) })
  const extras = [offsetIndex, extra(fieldOf(chunk, 6), fieldOf(chunk, 7)), extra(bloomOffset, bloomLength, true)]
  const isCompressed = numberOf(fieldOf(meta, 4)) !== 0
  return { size, dataOffset, dictionaryOffset, isCompressed, pages, extras: extras.filter(Boolean) }
}

export function dissect(bytes) {
  const footerLength = new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - 8, true)
  const footer = parseWithoutChecksum(bytes, bytes.length - 8 - footerLength).tree
  const chunks = fieldOf(footer, 4).value.flatMap(rowGroup => fieldOf(rowGroup, 1).value)
  return { footer, chunks: chunks.map(chunk => dissectChunk(bytes, chunk)) }
}

/** A node that was changed on purpose keeps its value. */
function mend(node, value) {
  if (node && !node.isChanged && isInteger(node)) node.value = BigInt(value)
}

export function assemble({ footer, chunks }) {
  const parts = [MAGIC]
  let position = MAGIC.length
  const append = ({ tree, body, offset, length }) => {
    const bytes = concat([serialize(tree), body])
    mend(offset, position)
    mend(length, bytes.length)
    parts.push(bytes)
    position += bytes.length
  }
  for (const { size, dataOffset, dictionaryOffset, pages } of chunks) {
    const start = position
    mend(dataOffset, start)
    mend(dictionaryOffset, start)
    for (const page of pages) {
      append(page)
      if (page.isDictionary && dictionaryOffset) mend(dataOffset, position)
    }
    mend(size, position - start)
  }
  for (const { extras } of chunks) extras.forEach(append)
  const bytes = serialize(footer)
  return concat([...parts, bytes, littleEndian32(bytes.length), MAGIC])
}
