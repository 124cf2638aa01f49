// Tables that pyiceberg writes and reads back: each transform of each type, and every snapshot of tables that evolve.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { openDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { notateTable } from './judge.js'

const SCRIPT = fileURLToPath(new URL('iceberg.py', import.meta.url))

const scratch = scratchFolder()
let answers

beforeAll(async () => {
  const { stdout } = await promisify(execFile)(PYTHON, ['-B', SCRIPT, scratch('')], { maxBuffer: 2 ** 26 })
  answers = JSON.parse(stdout)
})

const inOrder = async (dataset, options) => dataset.read({ orderBy: ['id'], ...options })
const idsOf = table => [...table.column('id').toArray()]

test('every snapshot has the rows and columns that pyiceberg reads', async () => {
  expect(answers.evolved.length).toBeGreaterThan(8)
  for (const { location, version, columns } of answers.evolved) {
    const dataset = await openDataset(location, version ? { version: BigInt(version) } : {})
    expect(notateTable(await inOrder(dataset))).toEqual(columns)
  }
})

test('each partition rules files out, and hides no row', async () => {
  expect(Object.keys(answers.partitioned).length).toBeGreaterThan(25)
  for (const [name, { location, columns }] of Object.entries(answers.partitioned)) {
    const dataset = await openDataset(location)
    const table = await inOrder(dataset)
    expect(notateTable(table), name).toEqual(columns)
    // The keys ascend with the ids, apart from the last, which is null.
    const ids = idsOf(table).slice(0, -1)
    for (const { id, key } of table.toRows()) {
      expect(idsOf(await inOrder(dataset, { filter: { key } })), name).toEqual([id])
      const { files } = await dataset.explain({ filter: { key } })
      expect(files.filter(file => !file.skippedBy).length, name).toBe(1)
      if (key === null) continue
      expect(idsOf(await inOrder(dataset, { filter: { key: { $gte: key } } })), name).toEqual(ids.slice(id))
      expect(idsOf(await inOrder(dataset, { filter: { key: { $lte: key } } })), name).toEqual(ids.slice(0, id + 1))
    }
  }
})
