// Files without checksums, as other writers make them, in which one statement contradicts another.
import { expect, test } from 'vitest'
import { readRows } from '../../dist/node/index.js'
import { assemble, dissect } from './anatomy.js'
import { writeSeed } from './seeds.js'
import { fieldOf } from './thrift-tree.js'

const { bytes } = await writeSeed(['id', 'text'], { encodings: ['plain'], pageBytes: 20 })

function changed(change) {
  const anatomy = dissect(bytes)
  change(anatomy)
  return assemble(anatomy)
}

const rowGroupsOf = ({ footer }) => fieldOf(footer, 4).value
const firstChunkOf = anatomy => fieldOf(fieldOf(rowGroupsOf(anatomy)[0], 1).value[0], 3)

test.each([
  ['a row group is missing', anatomy => rowGroupsOf(anatomy).pop(), /counts 40 rows, and its row groups 20/],
  ['a chunk has too many values', anatomy => fieldOf(firstChunkOf(anatomy), 5).value++, /21 values for 20 rows/],
])('a footer is refused if %s', async (_, change, reason) => {
  await expect(readRows(changed(change))).rejects.toThrow(reason)
})

test('a footer is refused if bytes are left over, unless they are padding', async () => {
  const plain = changed(() => {})
  const withLastByte = byte => {
    const file = Buffer.concat([plain.subarray(0, -8), Uint8Array.of(byte), plain.subarray(-8)])
    file.writeUInt32LE(file.readUInt32LE(file.length - 8) + 1, file.length - 8)
    return file
  }
  await expect(readRows(withLastByte(1))).rejects.toThrow(/ends too early/)
  expect(await readRows(withLastByte(0))).toEqual(await readRows(bytes))
})

test('an offset index that leaves out a page is ignored', async () => {
  const file = changed(({ chunks }) => fieldOf(chunks[0].extras[0].tree, 1).value.splice(1, 1))
  const range = { offset: 6, limit: 2 }
  expect(await readRows(file, range)).toEqual(await readRows(bytes, range))
})

test('a column index whose nulls are not those of the chunk is ignored', async () => {
  const file = changed(({ chunks }) => {
    for (const count of fieldOf(chunks[1].extras[1].tree, 5).value) count.value = 0n
  })
  const ids = (await readRows(file, { filter: { text: null } })).map(({ id }) => id)
  expect(ids).toEqual([0, 5, 10, 15, 20, 25, 30, 35])
})
