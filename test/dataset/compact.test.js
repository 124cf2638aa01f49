import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { compact, openDataset, readMetadata, writeDataset, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const KILLED_AT = fileURLToPath(new URL('killed-at.mjs', import.meta.url))

/** Windows reports a kill as the status 1. So does a crash, but that one prints its error. */
function isKilledAt(step, action, root) {
  const { status, stderr } = spawnSync(process.execPath, [KILLED_AT, String(step), action, root], { encoding: 'utf8' })
  expect(stderr).toBe('')
  return status !== 0
}

const append = (root, x, k, options) => writeDataset(root, [{ x, k }], { partitionBy: ['k'], ...options })
const xs = async root =>
  (await (await openDataset(root)).read())
    .column('x')
    .toArray()
    .sort((a, b) => a - b)
const visible = root => readdirSync(root, { recursive: true }).filter(path => /parquet$|_marquetry/.test(path))

const template = inScratch('template')
for (const x of [4, 3, 2, 1])
  await append(template, x, x % 2 ? 'a' : 'b', {
    codec: 'zstd',
    bloomFilters: ['x'],
    metadata: { owner: 'me', batch: `${x}` },
  })

let copyCount = 0
function freshCopy() {
  const root = inScratch(String(copyCount++))
  cpSync(template, root, { recursive: true })
  return root
}

test('small files become one sorted file for each partition, which keeps what they had in common', async () => {
  const root = freshCopy()
  await writeDataset(root, [{ x: 0, k: 'c', late: true }], { partitionBy: ['k'] })
  const dry = await compact(root, { dryRun: true })
  expect([dry.dryRun, dry.before.files, dry.after.files, visible(root).length]).toEqual([true, 5, 3, 5])

  const seen = []
  const report = await compact(root, { sortBy: ['x'], onProgress: progress => seen.push(progress) })
  expect(report).toMatchObject({
    before: { files: 5, rows: 5 },
    after: { files: 3, rows: 5 },
    partitions: [{ folder: 'k=a/' }, {}, {}],
  })
  expect(seen.at(-1)).toEqual({ filesDone: 5, totalFiles: 5, rowsDone: 5, totalRows: 5 })
  const dataset = await openDataset(root)
  expect((await dataset.read()).column('x').toArray()).toEqual([1, 3, 2, 4, 0])
  const { keyValue, rowGroups } = await readMetadata(dataset.files[0].path)
  expect([keyValue, rowGroups[0].columns[0]]).toEqual([
    { owner: 'me' },
    expect.objectContaining({ codec: 'ZSTD', hasBloomFilter: true }),
  ])
  expect((await compact(root, { sortBy: ['x'] })).partitions).toEqual([])
})

test('files that are appended meanwhile survive, and a second compaction is turned away', async () => {
  const root = freshCopy()
  let meanwhile
  const onProgress = () => {
    // Blocks this compaction in the middle of its work.
    meanwhile ??= spawnSync(process.execPath, [KILLED_AT, '-1', 'compact', root], { encoding: 'utf8' })
    cpSync(`${template}/${visible(template)[0]}`, `${root}/k=a/appended.parquet`)
  }
  await compact(root, { onProgress })
  expect(meanwhile.stderr).toContain("code: 'LOCKED'")
  expect([(await xs(root)).length, visible(root).length]).toEqual([5, 3])
})

test('of two compactions that start together, the rows are merged once', async () => {
  const root = freshCopy()
  const results = await Promise.allSettled([compact(root), compact(root)])
  expect(results.map(result => result.reason?.code ?? 'done')).toContain('done')
  expect([await xs(root), visible(root).length]).toEqual([[1, 2, 3, 4], 2])
})

test.each([
  ['compact', [[1, 2, 3, 4]]],
  ['delete', [[1, 2, 3, 4], [4]]],
  [
    'append',
    [
      [1, 2, 3, 4],
      [1, 2, 3, 4, 100, 200],
    ],
  ],
  [
    'overwrite',
    [
      [1, 2, 3, 4],
      [100, 200],
    ],
  ],
])(
  'killed at any step of %s, each row is read once and the next write finishes or clears it',
  async (action, states) => {
    let step = 0
    for (let isKilled = true; isKilled; step++) {
      const root = freshCopy()
      isKilled = isKilledAt(step, action, root)
      const found = await xs(root)
      expect(states, `step ${step}`).toContainEqual(found)
      await append(root, 1000, 'a')
      expect(
        readdirSync(root, { recursive: true }).filter(path => /_marquetry|\.tmp$/.test(path)),
        `step ${step}`,
      ).toEqual([])
      await compact(root)
      const partitionCount = new Set((await openDataset(root)).files.map(file => file.partition.k)).size
      expect([await xs(root), visible(root).length], `step ${step}`).toEqual([[...found, 1000], partitionCount])
    }
    expect(step).toBeGreaterThan(10)
  },
  300_000,
)

test('killed at any step of an overwrite, a key has the type that belongs to its files', async () => {
  const seen = new Set()
  for (let step = 0, isKilled = true; isKilled; step++) {
    const root = inScratch(`retyped-${step}`)
    await writeDataset(root, [{ x: 1, k: '10115' }], { partitionBy: ['k'] })
    isKilled = isKilledAt(step, 'retype', root)
    const keys = async () => (await (await openDataset(root)).read()).column('k').toArray()
    const found = await keys()
    await compact(root)
    expect(await keys(), `step ${step}`).toEqual(found)
    for (const key of found) seen.add(key)
  }
  expect([...seen]).toEqual(['10115', 20095])
}, 300_000)

test('a journal of format 1 is honoured, and cannot reach outside or take a newer file', async () => {
  const root = freshCopy()
  const change = `${root}/_marquetry/exclusive-999999999-x`
  mkdirSync(change, { recursive: true })
  await writeParquet(`${change}/0.staged`, [{ x: 9 }])
  const commit = removes =>
    writeFileSync(
      `${change}/commit.json`,
      JSON.stringify({ format: 1, adds: [{ staged: '0.staged', path: 'k=z/new.parquet' }], removes }),
    )
  commit([{ path: '../template', version: '1 1' }])
  await expect(compact(root)).rejects.toMatchObject({ code: 'CORRUPT_METADATA' })
  commit([{ path: visible(root).find(path => path.endsWith('.parquet')), version: '1 1' }])
  expect(await xs(root)).toEqual([1, 2, 3, 4, 9])
  await compact(root)
  expect([await xs(root), visible(root).length]).toEqual([[1, 2, 3, 4, 9], 3])
})

test('files whose types conflict are left as they are', async () => {
  const root = freshCopy()
  await writeParquet(`${root}/k=b/text.parquet`, [{ x: 'text' }])
  await expect(compact(root)).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
  expect(visible(root)).toHaveLength(5)
})
