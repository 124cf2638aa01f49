// A large chunk that several threads encode is the chunk that one job would give.
import { expect, test } from 'vitest'
import { ENCODED_WORDS } from '../../ts/backend/encode-contract.ts'
import { Codec, Encoding, PhysicalType } from '../../ts/format/enums.ts'
import { Order } from '../../ts/format/order.ts'
import { restorePositions, splitJob } from '../../ts/write/encode/split-job.ts'
import { loadKernels } from '../support/backends.js'
import { Random, times } from '../support/random.js'

const [COUNT, WIDTH, PAGES] = [7000, 1000, 14]
const random = new Random(1)
const bytes = new Uint8Array(COUNT * WIDTH)
for (let at = 0; at < bytes.length; at += 10) bytes[at] = random.bits(8)

const pageEndsOf = (levels, values) =>
  Uint32Array.from(times(PAGES, page => [levels, values].map(count => (count / PAGES) * (page + 1))).flat())

const fixed = {
  physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY,
  typeLength: WIDTH,
  values: { count: COUNT, bytes, offsets: null },
  picks: null,
  maxRepetition: 0,
  maxDefinition: 0,
  repetition: null,
  definition: null,
  pageEnds: pageEndsOf(COUNT, COUNT),
  encoding: Encoding.PLAIN,
  dictionaryBytes: 2 ** 30,
  codec: Codec.SNAPPY,
  level: 0,
  ordering: { order: Order.BYTES, bitWidth: 0 },
  bloomBlocks: 0,
}
const offsets = Int32Array.from(times(COUNT + 1, i => i * WIDTH - (i % 7) * 10))
const text = {
  ...fixed,
  physicalType: PhysicalType.BYTE_ARRAY,
  typeLength: 0,
  values: { count: COUNT, bytes, offsets },
}
const nested = {
  ...text,
  picks: Uint32Array.from(times(COUNT / 2, i => 2 * i + 1)),
  maxRepetition: 1,
  maxDefinition: 2,
  repetition: Uint8Array.from(times(COUNT, i => (i % 10 ? random.bits(1) : 0))),
  definition: Uint8Array.from(times(COUNT, i => (i % 2 ? 2 : random.bits(1)))),
  pageEnds: pageEndsOf(COUNT, COUNT / 2),
}

test.each(Object.entries({ fixed, text, nested }))('the shares of %s values give the same pages', async (_, job) => {
  const encoder = await (await loadKernels.native()).encoder()
  const whole = await encoder.encode(job)
  const shares = splitJob(job)
  expect(shares).toHaveLength(3)
  const results = await Promise.all(shares.map(share => encoder.encode(share.job)))
  for (const [index, share] of shares.entries()) restorePositions(results[index], share)
  expect(whole.pages).toHaveLength(PAGES * ENCODED_WORDS)
  expect(results.flatMap(({ pages }) => [...pages])).toEqual([...whole.pages])
  expect(Buffer.concat(results.map(result => result.bytes)).equals(whole.bytes)).toBe(true)
})

test('a job stays whole if its pages share a dictionary, a Bloom filter or most of their values', () => {
  const scattered = Uint32Array.from(times(COUNT, () => random.between(0, COUNT - 1)))
  for (const change of [{ encoding: Encoding.RLE_DICTIONARY }, { bloomBlocks: 8 }, { picks: scattered }])
    expect(splitJob({ ...text, ...change })).toHaveLength(1)
})
