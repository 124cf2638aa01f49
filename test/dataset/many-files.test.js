// Local files are read in batches that share a buffer, and their footers share what they repeat.
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { encodeParquet, openDataset, t } from '../../ts/index.ts'
import { folderMaker } from './folders.js'

const folderWith = folderMaker()
const columnOf = async (dataset, name) => (await dataset.read({ columns: [name] })).toRows().map(row => row[name])

test('small, large and empty files keep their own rows, however many of them stay in memory', async () => {
  const small = await Promise.all([0, 1, 2, 3, 4, 5, 6].map(x => encodeParquet([{ x }])))
  const large = await encodeParquet([{ x: -1, filler: randomBytes(100_000) }])
  const longFooter = await encodeParquet([{ x: -2 }], { metadata: { note: 'n'.repeat(100_000) } })
  const odd = { 3: [large, -1], 4: [new Uint8Array(0)], 200: [longFooter, -2], 299: [large, -1] }
  const files = Array.from({ length: 300 }, (_, index) => odd[index] ?? [small[index % 7], index % 7])
  const root = await folderWith(Object.fromEntries(files.map(([bytes], index) => [`part-${index}`, bytes])))
  for (const cacheBytes of [0, 200 * small[0].length, 2 ** 25]) {
    const dataset = await openDataset(root, { limits: { cacheBytes } })
    expect(await columnOf(dataset, 'x')).toEqual(files.flatMap(([, x]) => x ?? []))
  }

  writeFileSync(`${root}/part-150`, small[0].subarray(0, -1))
  await expect(openDataset(root)).rejects.toMatchObject({ source: expect.stringMatching(/part-150$/) })
})

test('files with the same Parquet schema keep what their Arrow schemas say', async () => {
  const fileIn = duration => ({
    rows: [{ wait: 1n }],
    schema: { wait: { ...t.int64(), duration } },
  })
  const root = await folderWith({ a: fileIn('s'), b: fileIn('s'), c: fileIn('ms'), d: fileIn('s') })
  expect(await columnOf(await openDataset(root), 'wait')).toEqual([1000n, 1000n, 1n, 1000n])
})
