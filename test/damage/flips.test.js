// Every bit of a small file that is not in a page body, flipped in turn.
import { crc32 } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { defineSchema, encodeParquet, t } from '../../dist/node/index.js'
import { times } from '../support/random.js'
import { assemble, dissect } from './anatomy.js'
import { BACKENDS, outcomesOf } from './outcomes.js'

const READS = ['metadata', 'table', 'filter']
const timeout = 300_000

const schema = defineSchema({ id: t.int32(), tags: t.optional(t.list(t.string())) })
const rows = times(12, id => ({ id, tags: id % 5 ? times(id % 3, k => `tag ${k}`) : null }))
const layout = { codec: 'none', rowGroupRows: 8, pageBytes: 16, bloomFilters: ['id'], metadata: { owner: 'me' } }
const write = options => encodeParquet(rows, { schema, ...layout, encodings: { tags: ['dictionary'] }, ...options })
/** Asks the Bloom filter of each row group, and rules out a page of the first. */
const filter = { id: { $in: [5, 9] } }

function positionsOutsideBodies(bytes) {
  const pages = dissect(bytes).chunks.flatMap(chunk => chunk.pages)
  return [...bytes.keys()].filter(
    at => !pages.some(page => at >= page.bodyOffset && at < page.bodyOffset + page.body.length),
  )
}

const footerOf = bytes => bytes.subarray(-8 - Buffer.from(bytes).readUInt32LE(bytes.length - 8), -8)

/** The flips after which one of `reads` gives another answer. */
async function harmfulFlips(file, positions, backend, reads) {
  const sound = await outcomesOf(file, backend, reads)
  expect(reads.filter(read => !sound[read]?.digest)).toEqual([])
  const harmful = []
  for (const at of positions) {
    for (let bit = 0; bit < 8; bit++) {
      const outcomes = await outcomesOf(
        { ...file, bytes: file.bytes.with(at, file.bytes[at] ^ (1 << bit)) },
        backend,
        reads,
      )
      const read = reads.find(name => outcomes[name]?.digest && outcomes[name].digest !== sound[name].digest)
      if (read) harmful.push(`${read}: bit ${bit} of byte ${at}`)
    }
  }
  return harmful
}

describe('a flipped bit gives the same answer or an error', { timeout }, () => {
  test.each(BACKENDS)('in a file of ours, on %s', async backend => {
    const bytes = await write()
    const [ids, tags] = dissect(bytes).chunks
    expect([ids.pages.length > 1, ids.extras.length, tags.pages[0].isDictionary]).toEqual([true, 3, true])
    expect(await harmfulFlips({ bytes, filter }, positionsOutsideBodies(bytes), backend, READS)).toEqual([])
  })

  test('in an encrypted file with a plain column', async () => {
    const key = new Uint8Array(16).fill(7)
    const bytes = await write({ encryption: { footerKey: { key }, columns: { tags: 'footer' } }, rowGroupRows: 12 })
    const file = { bytes, filter, decryption: { keys: () => key } }
    expect(await harmfulFlips(file, [...bytes.keys()], 'native', ['filter'])).toEqual([])
  })

  test('for the number of rows, in a footer without a checksum', async () => {
    const bytes = assemble(dissect(await write()))
    const positions = [...bytes.keys()].slice(-8 - footerOf(bytes).length)
    expect(await harmfulFlips({ bytes }, positions, 'native', ['rowCount'])).toEqual([])
    // The test can fail: without a checksum, a flip can still rename a column.
    expect(await harmfulFlips({ bytes }, positions.slice(0, 30), 'native', ['table'])).not.toEqual([])
  })
})

test('the checksum is as documented', async () => {
  const footer = Buffer.from(footerOf(await write()))
  expect(footer.subarray(-9).toString('hex')).toMatch(/^f6([89a-f].){5}cd5100$/)
  const stated = footer.subarray(-8, -3).reduceRight((high, byte) => 128 * high + (byte & 127), 0)
  expect(stated).toBe(crc32(footer.subarray(0, -9)))
})
