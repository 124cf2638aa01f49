// The program that wrote a file must read the same data from each kind of rewrite of it.
import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { convert } from '../../ts/convert/index.ts'
import {
  compact,
  deleteRows,
  openDataset,
  openParquet,
  readRows,
  readTable,
  writeDataset,
  writeParquet,
} from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const SCRIPT = fileURLToPath(new URL('rewrites.py', import.meta.url))
const SOURCES = [
  ...[
    'default',
    'years',
    'falling',
    'nanoseconds',
    'named-like-a-column',
    'text',
    'two-levels',
    'extensions',
    'int96',
  ].map(name => `pandas-${name}`),
  'fastparquet-years',
  'fastparquet-categories',
  'pyarrow-types',
  'polars-types',
  ...['hive', 'int96', 'only-int96-legacy', 'all-legacy', 'micros-legacy'].map(name => `spark-${name}`),
]

const path = scratchFolder()
const python = command => promisify(execFile)(PYTHON, [SCRIPT, command, path('')], { maxBuffer: 2 ** 26 })
const filesIn = folder =>
  readdirSync(folder)
    .filter(name => name.endsWith('.parquet'))
    .sort()
    .map(name => `${folder}/${name}`)

async function withFile(file, use) {
  const opened = await openParquet(file)
  await use(opened).finally(() => opened.close())
}

/** Each writes into the folder `to`. Those named `…Folder` take every file of the source, and the others its last. */
const REWRITES = {
  convert: (from, to) => convert(from, `${to}/a.parquet`, { codec: 'zstd' }),
  convertSorted: (from, to) => convert(from, `${to}/a.parquet`, { sortBy: ['rank'], rowGroupRows: 7, sortBytes: 500 }),
  convertToFiles: (from, to) => convert(from, to, { targetFileBytes: 1000 }),
  table: async (from, to) => writeParquet(`${to}/a.parquet`, await readTable(from)),
  tableWithItsSchema: async (from, to) => {
    const table = await readTable(from)
    await writeParquet(`${to}/a.parquet`, table, { schema: table.schema })
  },
  range: async (from, to) => writeParquet(`${to}/a.parquet`, await readTable(from, { offset: 13, limit: 20 })),
  filtered: async (from, to) =>
    writeParquet(`${to}/a.parquet`, await readTable(from, { filter: { rank: { $lt: 40 } } })),
  taken: (from, to) => withFile(from, async file => writeParquet(`${to}/a.parquet`, await file.take([31, 2, 17]))),
  batches: (from, to) => withFile(from, file => writeParquet(`${to}/a.parquet`, file.batches({ batchRows: 9 }))),
  fewerColumns: (from, to) =>
    withFile(from, async file => {
      const columns = file.schema.fields.map(field => field.name).filter(name => name !== 'rank')
      await writeParquet(`${to}/a.parquet`, await file.read({ columns }))
    }),
  tableOfFolder: async (from, to) => writeParquet(`${to}/a.parquet`, await (await openDataset(from)).read()),
  compactFolder: async (from, to) => {
    cpSync(from, to, { recursive: true })
    expect((await compact(to, { sortBy: ['rank'] })).after.files).toBe(1)
  },
  compactGrowingFolder: async (from, to) => {
    for (const [index, file] of filesIn(from).entries()) {
      cpSync(file, `${to}/${index}.parquet`)
      expect((await compact(to, { sortBy: ['rank'] })).after.files).toBe(1)
    }
  },
}

const cases = SOURCES.flatMap(source =>
  Object.keys(REWRITES).map(kind => ({ source, kind, name: `${source} ${kind}` })),
)
const verdicts = {}

beforeAll(async () => {
  await python('write')
  const written = []
  for (const { source, kind, name } of cases) {
    const [folder, to] = [path(`sources/${source}`), path(`results/${source}/${kind}`)]
    const sources = filesIn(folder).slice(kind.endsWith('Folder') ? 0 : -1)
    mkdirSync(to, { recursive: true })
    try {
      await REWRITES[kind](kind.endsWith('Folder') ? folder : sources[0], to)
      const all = (
        await Promise.all(sources.map(file => readRows(file, { columns: ['id', 'rank'], int64: 'number' })))
      ).flat()
      const kept = {
        range: all.slice(13, 33),
        filtered: all.filter(row => row.rank < 40),
        taken: [all[31], all[2], all[17]],
      }
      const ids = (kept[kind] ?? all).map(row => row.id)
      written.push({
        name,
        source,
        sources,
        results: filesIn(to),
        ids,
        dropped: kind === 'fewerColumns' ? ['rank'] : [],
      })
    } catch (error) {
      verdicts[name] = error.stack
    }
  }
  writeFileSync(path('cases.json'), JSON.stringify(written))
  await python('judge')
  Object.assign(verdicts, JSON.parse(readFileSync(path('verdicts.json'), 'utf8')))
}, 900_000)

const runPython = (code, ...paths) => promisify(execFile)(PYTHON, ['-c', `import sys\n${code}`, ...paths])

test('Polars reads a folder without partitions by its name, after each kind of change', async () => {
  const folder = path('flat')
  const read = async () =>
    (await runPython("import polars as pl\nprint(*sorted(pl.read_parquet(sys.argv[1])['n']))", folder)).stdout.trim()
  await Promise.all([1n, 2n, 3n].map(n => writeDataset(folder, [{ n }])))
  expect(await read()).toBe('1 2 3')
  await deleteRows(folder, { n: 2 })
  await compact(folder)
  expect(await read()).toBe('1 3')
})

test('Polars reads its Int128 from a compacted folder', async () => {
  const folder = path('int128')
  mkdirSync(folder)
  const write = `import polars as pl
for n in (1, 2): pl.DataFrame({'n': pl.Series([n << 100], dtype=pl.Int128)}).write_parquet(f'{sys.argv[1]}/{n}.parquet')`
  await runPython(write, folder)
  expect((await compact(folder)).after.files).toBe(1)
  const { stdout } = await runPython(
    "import polars as pl\nprint(*pl.read_parquet(sys.argv[1])['n'])",
    ...filesIn(folder),
  )
  expect(stdout.trim()).toBe(`${1n << 100n} ${2n << 100n}`)
})

test.each(cases)('$name', ({ name }) => {
  expect(verdicts[name], verdicts[name]).toBe('same')
})
