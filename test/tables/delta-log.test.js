// Which files a Delta log leads to.
import { utimesSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { openDataset } from '../../ts/index.ts'
import { folderMaker, rowsOf } from '../dataset/folders.js'
import {
  add,
  checkpoint,
  column,
  commits,
  compactedName,
  ids,
  lines,
  logName,
  metaData,
  partName,
  protocol,
  remove,
  START,
} from './delta-logs.js'
import { serveFolder } from './folder-server.js'

const folderWith = folderMaker()
const DATA = { a: ids(1), b: ids(2), c: ids(3), 'd e%': ids(4) }
const idsOf = async (input, options) => (await rowsOf(input, options)).map(row => row.id).sort()
const hint = fields => ({ '_delta_log/_last_checkpoint': JSON.stringify(fields) })
const AFTER = { [logName(6)]: lines([remove('a'), add('c')]) }
const CLASSIC = { [logName(5, 'checkpoint.parquet')]: checkpoint([...START, add('a'), add('b'), remove('c')]) }

const PLACES = {
  'a folder': async root => [root, {}],
  S3: async root => ['s3://bucket/table', { s3: (await serveFolder(root)).s3 }],
  HTTP: async root => [(await serveFolder(root)).url, {}],
  'HTTP that forbids absent files': async root => [`${(await serveFolder(root, { absent: 403 })).url}/`, {}],
}

describe.each(Object.entries(PLACES))('in %s', (_, place) => {
  const opener = async files => {
    const [input, base] = await place(await folderWith({ ...DATA, ...files }))
    return options => idsOf(input, { ...base, ...options })
  }

  test('each version has its own files', async () => {
    const many = Array.from({ length: 12 }, () => [{ commitInfo: {} }])
    const read = await opener(commits(START, [add('a'), add('d%20e%25')], [remove('./d%20%65%25'), add('b')], ...many))
    expect(await read()).toEqual([1, 2])
    expect(await read({ version: 0 })).toEqual([])
    expect(await read({ version: 1n })).toEqual([1, 4])
    for (const version of [15, -1]) await expect(read({ version })).rejects.toMatchObject({ code: 'NOT_FOUND' })
  })

  const v2 = logName(5, 'checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json')
  test.each([
    ['in one file', { ...CLASSIC, ...hint({ version: 5 }) }],
    [
      'in parts',
      {
        [partName(5, 1, 2)]: checkpoint([add('a')]),
        [partName(5, 2, 2)]: checkpoint([...START, add('b')]),
        ...hint({ version: 5, parts: 2 }),
      },
    ],
    [
      'with sidecars',
      {
        [v2]: lines([...START, { sidecar: { path: 's' } }, { sidecar: { path: 'file:/old/_delta_log/_sidecars/t' } }]),
        '_delta_log/_sidecars/s': checkpoint([add('a')]),
        '_delta_log/_sidecars/t': checkpoint([add('b')]),
        ...hint({ version: 5, v2Checkpoint: { path: v2.split('/')[1] } }),
      },
    ],
  ])('a checkpoint %s stands for the commits before it', async (_, files) => {
    const read = await opener({ ...files, ...AFTER })
    expect(await read()).toEqual([2, 3])
    expect(await read({ version: 5 })).toEqual([1, 2])
    await expect(read({ version: 4 })).rejects.toThrow('can no longer be read')
  })

  test('a version before the last checkpoint starts at an earlier one', async () => {
    const newer = { [logName(7, 'checkpoint.parquet')]: checkpoint([...START, add('a')]), ...hint({ version: 7 }) }
    expect(await (await opener({ ...CLASSIC, ...AFTER, ...newer }))({ version: 6 })).toEqual([2, 3])
  })

  test('a damaged checkpoint is passed over while the commits are there', async () => {
    const damaged = { [logName(1, 'checkpoint.parquet')]: 'PAR1', ...hint({ version: 1 }) }
    expect(await (await opener({ ...commits(START, [add('a')], [add('b')]), ...damaged }))()).toEqual([1, 2])
    await expect((await opener({ ...damaged, [logName(2)]: lines([add('b')]) }))()).rejects.toThrow(
      'checkpoint.parquet',
    )
  })

  test('a missing commit is refused', async () => {
    const read = await opener({ ...commits([...START, add('a')]), [logName(2)]: lines([add('b')]) })
    await expect(read()).rejects.toThrow('version 1 is missing')
  })

  test('asOf goes by when commits were stored, until they state their own time', async () => {
    const settings = { 'delta.enableInCommitTimestamps': 'true', 'delta.inCommitTimestampEnablementVersion': '2' }
    const timed = [
      { protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['inCommitTimestamp'] } },
      metaData({ id: 'integer' }, [], settings),
    ]
    const at = seconds => ({ commitInfo: { inCommitTimestamp: 1000 * seconds, operation: 'WRITE' } })
    const root = await folderWith({
      ...DATA,
      ...commits([...START, add('a')], [add('b')], [at(30), ...timed, add('c')], [at(40), remove('a')]),
    })
    for (const [version, seconds] of [10, 20, 99, 5].entries())
      utimesSync(`${root}/${logName(version)}`, seconds, seconds)
    const [input, base] = await place(root)
    const open = milliseconds => openDataset(input, { ...base, asOf: new Date(milliseconds) })
    for (const [milliseconds, version] of [
      [10_000, 0n],
      [29_999, 1n],
      [30_000, 2n],
      [1e12, 3n],
    ])
      expect((await open(milliseconds)).table.version).toBe(version)
    await expect(open(9999)).rejects.toMatchObject({ code: 'NOT_FOUND' })
    const dataset = await openDataset(input, base)
    expect(dataset.table).toEqual({ format: 'delta', version: 3n, timestamp: new Date(40_000), metadata: logName(3) })
    expect((await dataset.history()).map(({ timestamp }) => timestamp / 1000)).toEqual([40, 30, 20, 10])
    expect(await dataset.history({ limit: 1 })).toMatchObject([{ version: 3n, operation: 'WRITE' }])
  })
})

test('an incomplete checkpoint and a damaged hint are passed over', async () => {
  const files = {
    ...DATA,
    ...CLASSIC,
    ...AFTER,
    [partName(6, 1, 2)]: checkpoint(START),
    '_delta_log/_last_checkpoint': '{"vers',
  }
  expect(await idsOf(await folderWith(files))).toEqual([2, 3])
})

test('a compacted file stands for its commits, unless it lists superseded actions', async () => {
  const first = { ...DATA, ...commits([...START, add('a')]) }
  expect(await idsOf(await folderWith({ ...first, [compactedName(1, 2)]: lines([add('b'), remove('a')]) }))).toEqual([
    2,
  ])
  const unreconciled = { [compactedName(1, 2)]: lines([remove('b'), add('b')]) }
  expect(
    await idsOf(
      await folderWith({ ...DATA, ...commits([...START, add('a')], [add('b')], [remove('b')]), ...unreconciled }),
    ),
  ).toEqual([1])
})

test('a log with a byte order mark and Windows line ends reads alike', async () => {
  const text = `\ufeff${lines([...START, add('a')]).replaceAll('\n', '\r\n')}\r\n`
  expect(await idsOf(await folderWith({ ...DATA, [logName(0)]: text }))).toEqual([1])
})

test('a commit that a server forbids is not taken for the end of the log', async () => {
  const { url } = await serveFolder(await folderWith({ ...DATA, ...commits(START, [add('a')]) }), {
    forbidden: /01\.json$/,
  })
  await expect(openDataset(url)).rejects.toThrow('403')
})

const deep = depth => (depth === 0 ? 'long' : { type: 'array', elementType: deep(depth - 1) })
const changed = column('id', 'integer', { 'delta.typeChanges': [{ fromType: 'string', toType: 'integer' }] })

test.each([
  ['UNSUPPORTED', 'catalogManaged', [protocol('catalogManaged')]],
  ['UNSUPPORTED', 'reader version 4', [{ protocol: { minReaderVersion: 4 } }]],
  ['UNSUPPORTED', '"orc"', [{ metaData: { ...START[1].metaData, format: { provider: 'orc' } } }]],
  ['UNSUPPORTED', 'interval', [metaData({ id: 'interval' })]],
  ['UNSUPPORTED', 'from string to integer', [metaData([changed])]],
  [
    'UNSUPPORTED',
    '"odd"',
    [protocol('columnMapping'), metaData({ id: 'long' }, [], { 'delta.columnMapping.mode': 'odd' })],
  ],
  ['LIMIT_EXCEEDED', 'nests deeper', [metaData({ id: deep(500) })]],
  ['CORRUPT_METADATA', 'not JSON', [{ metaData: { ...START[1].metaData, schemaString: '{' } }]],
  ['CORRUPT_METADATA', 'two fields', [metaData([column('id', 'long'), column('id', 'long')])]],
  ['CORRUPT_METADATA', 'no primitive column', [metaData({ id: 'long' }, ['other'])]],
  [
    'CORRUPT_METADATA',
    '"x" is no int64',
    [metaData({ id: 'long' }, ['id']), add('a', { partitionValues: { id: 'x' } })],
  ],
  ['CORRUPT_METADATA', 'no path', [{ add: {} }]],
  ['CORRUPT_METADATA', 'malformed', [{ protocol: 3 }]],
  ['CORRUPT_METADATA', 'line 1 is no JSON object', [[]]],
  ['CORRUPT_METADATA', 'empty', []],
])('%s: %s', async (code, words, actions) => {
  const opening = openDataset(await folderWith(commits(START, actions)))
  await expect(opening).rejects.toMatchObject({ code, message: expect.stringContaining(words) })
})

test('a log has limits', async () => {
  const root = await folderWith({ ...DATA, ...commits([...START, add('a'), add('b'), add('c')]) })
  await expect(openDataset(root, { limits: { logBytes: 100 } })).rejects.toThrow('limits.logBytes')
  await expect(openDataset(root, { limits: { logEntries: 2 } })).rejects.toThrow('limits.logEntries')
  await expect(openDataset(await folderWith({ ...commits(START), [logName(1e15)]: '{}' }))).rejects.toThrow('missing')
})

test('only a table has versions', async () => {
  const root = await folderWith(DATA)
  for (const options of [{ version: 0 }, { asOf: new Date() }])
    await expect(openDataset(root, options)).rejects.toThrow('has versions')
  await expect((await openDataset(root)).history()).rejects.toThrow('has versions')
  await expect(openDataset(await folderWith(commits(START)), { version: 0, asOf: new Date() })).rejects.toThrow(
    'not both',
  )
})

test('a table takes no partitioning option', async () => {
  await expect(openDataset(await folderWith(commits(START)), { partitioning: false })).rejects.toThrow(
    'states its partitions',
  )
})

test('a folder that holds a table, and a list that names one, are refused', async () => {
  const root = await folderWith({ 'inner/a': ids(1), [`inner/${logName(0)}`]: lines(START) })
  for (const input of [root, [`${root}/inner`], `${root}/inner/*`])
    await expect(openDataset(input)).rejects.toThrow('Delta Lake')
})

test.each([[3], [3, 4], [2, 3, 4, 5, 6]].map(gap => [gap]))('over HTTP, a log without %j is refused', async gap => {
  const files = commits(START, ...Array.from({ length: 11 }, () => [add('a')]))
  for (const version of gap) delete files[logName(version)]
  const { url } = await serveFolder(await folderWith({ ...DATA, ...files }))
  await expect(openDataset(url)).rejects.toThrow(`the commit of version ${gap[0]} is missing`)
  expect((await openDataset(url, { version: 1 })).table.version).toBe(1n)
})
