import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeParquet, readRows } from '../../ts/index.ts'
import { Random, times } from '../support/random.js'

test.each(['snappy', 'lz4'])('text with repeats of any length and distance survives %s', async codec => {
  const run = fc.record({ length: fc.nat(3000), distance: fc.nat(70_000), bits: fc.integer({ min: 0, max: 6 }) })
  const property = fc.asyncProperty(fc.array(run, { maxLength: 60, size: 'max' }), async runs => {
    const random = new Random(runs.length + 1)
    const codes = []
    for (const { length, distance, bits } of runs) {
      const from = distance % 2 && codes.length - 1 - (distance % codes.length)
      for (let i = 0; i < length; i++) codes.push(from ? codes[from + i] : 48 + random.between(0, 2 ** bits - 1))
    }
    const rows = [{ text: Buffer.from(codes).toString() }]
    const file = await encodeParquet(rows, { codec, backend: 'native' })
    expect(await readRows(file, { backend: 'ts' })).toEqual(rows)
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

test('ZSTD takes level 1 only where no level is given and that is as small', async () => {
  const random = new Random(1)
  const hex = count => times(count, () => random.bits(32).toString(16).padStart(8, '0')).join('')
  const sizesOf = (text, pageBytes) =>
    Promise.all(
      [undefined, 1, 3].map(
        async level =>
          (await encodeParquet({ text }, { codec: 'zstd', level, pageBytes, encodings: ['plain'] })).length,
      ),
    )
  const [ofIds, quickIds, usualIds] = await sizesOf(
    times(140_000, () => hex(4)),
    300_000,
  )
  expect(ofIds).toBe(quickIds)
  expect(quickIds).toBeLessThan(usualIds)

  const words = times(5000, () => random.bits(20).toString(36))
  const prose = times(2000, () => times(100, () => random.pick(words)).join(' '))
  const [ofProse, quickProse, usualProse] = await sizesOf(prose, 2 ** 15)
  expect(ofProse).toBe(usualProse)
  expect(usualProse).toBeLessThan(quickProse)
})
