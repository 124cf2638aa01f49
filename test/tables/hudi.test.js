// Hudi tables: which files make a version, and how logs are merged into them.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { encodeParquet, openDataset, openSplit, ParquetError } from '../../ts/index.ts'
import { serveFolder } from './folder-server.js'
import { at, avroBlock, block, COLUMNS, deleteBlock, HudiTable, parquetBlock, rollbackBlock } from './hudi-tables.js'

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'hudi-'))
afterAll(() => fs.rmSync(root, { recursive: true }))

const row = (id, seq, text, others) => ({ id, seq, text, ...others })
const newTable = (version, properties) => new HudiTable(fs.mkdtempSync(path.join(root, 't')), version, properties)
const spell = table => Array.from(table, ({ id, text }) => `${id}${text}`)
const read = async ({ folder }, options) => (await openDataset(folder, options)).read()
const rowsOf = async (table, options) =>
  spell(await read(table, options))
    .sort()
    .join(' ')
const failure = (code, text) => ({ code, message: expect.stringContaining(text) })

/** With rows 1 to 4 in the file group `f`, committed at minute 1. */
async function started(version, properties) {
  const table = newTable(version, properties)
  await table.base(
    'f',
    1,
    [1, 2, 3, 4].map(id => row(id, 5, 'a')),
  )
  table.commit(1)
  return table
}

/** Commits a log of the group `f`. Before version 8, all go to the file that is named for the base. */
function change(table, minute, ...blocks) {
  const file = table.log('f', table.version < 8 ? 1 : minute, ...blocks)
  table.commit(minute)
  return file
}

describe.each([6, 9])('table version %i', version => {
  test('a table without commits has columns and no rows', async () => {
    const table = await read(newTable(version))
    expect([table.numRows, table.columnNames.slice(5)]).toEqual([0, Object.keys(COLUMNS)])
  })

  test('a table on S3 is listed and merged', async () => {
    const table = await started(version)
    await table.base('p/q/g', 2, [row(7, 5, 'b')])
    table.commit(2)
    change(table, 3, avroBlock(3, [row(1, 6, 'c')]))
    const { s3 } = await serveFolder(table.folder)
    const folder = 's3://bucket/table'
    expect(await rowsOf({ folder }, { s3 })).toBe('1c 2a 3a 4a 7b')
    expect(await rowsOf({ folder }, { s3, version: BigInt(at(1)) })).toBe('1a 2a 3a 4a')
  })

  test('a partition is refused, whatever its name, since it holds old versions of rows', async () => {
    const table = newTable(version)
    for (const minute of [1, 2]) {
      await table.base('india/chennai/f', minute, [row(1, minute, 'a')])
      table.commit(minute)
    }
    const { s3 } = await serveFolder(table.folder)
    for (const place of [table.folder, 's3://bucket/table'])
      for (const rest of ['india', 'india/chennai', 'india/chennai/*.parquet'])
        await expect(openDataset(`${place}/${rest}`, { s3 })).rejects.toMatchObject(failure('UNSUPPORTED', 'Hudi'))
  })

  test('the newest committed base file of each group that is not replaced counts', async () => {
    const table = await started(version, { 'table.type': 'COPY_ON_WRITE' })
    await table.base('f', 2, [row(1, 5, 'b')])
    await table.base('p/g', 2, [row(7, 5, 'b')])
    table.commit(2, { action: 'commit' })
    await table.base('f', 3, [row(1, 5, 'pending')])
    table.leavePending(3, 'commit')
    await table.base('p/h', 4, [row(8, 5, 'c')])
    table.commit(4, { action: 'replacecommit', replaced: { p: ['g'] } })
    await table.base('p/retried', 4, [row(8, 5, 'c')])
    expect(await rowsOf(table)).toBe('1b 8c')
    expect(await rowsOf(table, { version: BigInt(at(2)) })).toBe('1b 7b')
    expect(await rowsOf(table, { asOf: new Date('2026-01-01T00:01:59Z') })).toBe('1a 2a 3a 4a')
    for (const options of [{ version: BigInt(at(3)) }, { version: 1 }, { asOf: new Date(0) }])
      await expect(read(table, options)).rejects.toMatchObject(failure('NOT_FOUND', 'has no commit'))
    const history = await (await openDataset(table.folder)).history()
    expect(history.map(({ version, operation }) => `${version} ${operation}`)).toEqual([
      `${at(4)} replacecommit`,
      `${at(2)} commit`,
      `${at(1)} deltacommit`,
    ])
  })

  test.each([
    ['EVENT_TIME_ORDERING', '1a 2b 3a 5b'],
    ['COMMIT_TIME_ORDERING', '1b 2c 5b'],
  ])('%s', async (mode, expected) => {
    const table = await started(version, { 'record.merge.mode': mode })
    change(table, 2, avroBlock(2, [row(1, 4, 'b'), row(2, 7, 'b'), row(5, 0, 'b')]))
    change(table, 3, await parquetBlock(3, [row(2, 6, 'c')]), deleteBlock(3, [3, 4], [4]))
    expect(await rowsOf(table)).toBe(expected)
    expect(await rowsOf(table, { version: BigInt(at(1)) })).toBe('1a 2a 3a 4a')
  })

  test('pending, rolled back and torn writes are passed over', async () => {
    const table = await started(version)
    const named = minute => (version < 8 ? 1 : minute)
    table.log('f', named(2), avroBlock(2, [row(1, 9, 'pending')]), avroBlock(2, [row(2, 9, 'torn')]).subarray(0, 99))
    table.leavePending(2)
    const file = change(
      table,
      3,
      avroBlock(3, [row(2, 9, 'undone')]),
      rollbackBlock(3, 3),
      avroBlock(3, [row(3, 9, 'b')]),
    )
    fs.appendFileSync(file, '#HUDI#\0\0')
    expect(await rowsOf(table)).toBe('1a 2a 3b 4a')
  })

  test('logs on both sides of a pending compaction count, and a group may have logs alone', async () => {
    const table = await started(version)
    change(table, 2, avroBlock(2, [row(1, 6, 'b')]))
    await table.base('f', 3, [row(1, 6, 'unfinished')])
    table.leavePending(3, 'compaction')
    table.log('f', version < 8 ? 3 : 4, avroBlock(4, [row(2, 6, 'c')]))
    table.log('g', 4, avroBlock(4, [row(8, 6, 'c'), row(9, 6, 'c')]), deleteBlock(4, [9, 6]))
    table.commit(4)
    expect(await rowsOf(table)).toBe('1b 2c 3a 4a 8c')
  })

  test('files of archived commits count, and a lost file is an error', async () => {
    const table = newTable(version)
    const old = await table.base('f', 1, [row(1, 5, 'a')])
    await table.base('g', 1, [row(2, 5, 'a')])
    fs.rmSync(table.commit(1))
    table.commit(2)
    const newest = await table.base('f', 3, [row(1, 5, 'b')])
    table.commit(3)
    expect(await rowsOf(table, { version: BigInt(at(2)) })).toBe('1a 2a')
    fs.rmSync(old)
    const cleaned = { partitionMetadata: { '': { deletePathPatterns: [path.basename(old)] } } }
    table.put(`${table.timeline}/${at(4)}.clean`, JSON.stringify(cleaned))
    expect(await rowsOf(table)).toBe('1b 2a')
    await expect(read(table, { version: BigInt(at(2)) })).rejects.toMatchObject(failure('NOT_FOUND', 'cleaning'))
    fs.rmSync(newest)
    await expect(read(table)).rejects.toMatchObject(failure('NOT_FOUND', path.basename(newest)))
  })
})

test('a log belongs to the slice in which its commit completed, archived or not', async () => {
  const table = await started(9)
  table.log('f', 2, avroBlock(2, [row(1, 6, 'compacted')]))
  const commits = [table.commit(2)]
  table.log('f', 3, avroBlock(3, [row(2, 6, 'late')]))
  commits.push(table.commit(3, { completed: 5 }))
  await table.base('f', 4, [row(1, 6, 'b'), row(2, 5, 'a')])
  table.commit(4, { action: 'commit', completed: 6 })
  expect(await rowsOf(table)).toBe('1b 2late')

  for (const file of [...commits, path.join(table.folder, table.timeline, `${at(1)}_${at(1)}.deltacommit`)])
    fs.rmSync(file)
  const archived = { instantTime: [at(2), at(3)], completionTime: [at(2), at(5)] }
  table.put('.hoodie/timeline/history/a.parquet', await encodeParquet(archived))
  table.put('.hoodie/timeline/history/manifest_1', '{"files":[{"fileName":"a.parquet"}]}')
  table.put('.hoodie/timeline/history/_version_', '1')
  expect(await rowsOf(table)).toBe('1b 2late')
})

test('a compacted log block does not undo later changes', async () => {
  const table = await started(9, { 'record.merge.mode': 'COMMIT_TIME_ORDERING' })
  change(table, 2, avroBlock(2, [row(1, 5, 'b')]))
  change(table, 3, avroBlock(3, [row(1, 5, 'c')]))
  change(table, 4, avroBlock(4, [row(1, 5, 'b')], { header: { 4: at(2) } }))
  expect(await rowsOf(table)).toBe('1c 2a 3a 4a')
})

test('several ordering fields, and records that are marked as deletes', async () => {
  const marker = 'record.merge.property.hoodie.payload.delete'
  const table = await started(9, {
    'table.ordering.fields': 'seq,text',
    [`${marker}.field`]: 'part',
    [`${marker}.marker`]: 'D',
  })
  const columns = { ...COLUMNS, _hoodie_is_deleted: 'boolean' }
  const rows = [row(1, 5, 'A'), row(2, 5, 'b', { _hoodie_is_deleted: true }), row(9, 5, 'b', { part: 'D' })]
  table.log('f', 2, avroBlock(2, rows, { columns }), deleteBlock(2, [3, 5, 'A'], [4, 5, 'b']))
  table.commit(2, { columns })
  expect(await rowsOf(table)).toBe('1a 3a')
})

test('partial updates keep the fields that they lack', async () => {
  const table = await started(9)
  const partial = columns => ({ columns: { id: 'int', seq: 'long', ...columns }, header: { 7: 'true' } })
  change(table, 2, avroBlock(2, [row(4, 6, 'b'), row(3, 4, 'late')], partial({ text: 'string' })))
  change(
    table,
    3,
    await parquetBlock(
      3,
      [
        { id: 4, seq: 7, part: 'x' },
        { id: 2, seq: 7, part: 'y' },
      ],
      partial({ part: 'string' }),
    ),
  )
  const rows = Array.from(await read(table), ({ id, seq, text, part }) => `${id} ${seq} ${text} ${part}`)
  expect(rows.sort()).toEqual(['1 5 a null', '2 7 a y', '3 5 a null', '4 7 b x'])
})

test('without meta fields, keys come from the key fields', async () => {
  const table = newTable(9, { 'populate.meta.fields': false, 'table.recordkey.fields': 'id,part' })
  const keyless = (id, text, part) => row(id, 5, text, { part, key: null })
  await table.base('f', 1, [keyless(1, 'a', 'x'), keyless(1, 'b', 'y'), keyless(2, 'a', null)])
  table.commit(1)
  change(table, 2, avroBlock(2, [keyless(1, 'c', 'y')]), deleteBlock(2, ['id:2,part:__null__']))
  expect(await rowsOf(table)).toBe('1a 1c')
})

test('a change applies to every base row of its key', async () => {
  const table = newTable(9)
  await table.base(
    'f',
    1,
    [1, 2, 3, 2, 1].map(id => row(id, 5, 'a')),
  )
  table.commit(1)
  change(table, 2, avroBlock(2, [row(1, 6, 'b')]), deleteBlock(2, [2]))
  expect(await rowsOf(table)).toBe('1b 1b 3a')
})

test('older files and blocks take the newest schema', async () => {
  const table = await started(9)
  change(table, 2, avroBlock(2, [row(1, 6, 'b')]))
  table.commit(3, { columns: { id: 'string', seq: 'double', added: 'int' } })
  const result = await read(table)
  expect(result.columnNames.slice(5)).toEqual(['id', 'seq', 'added'])
  expect([...result].slice(2)).toMatchObject([
    { id: '4', seq: 5, added: null },
    { id: '1', seq: 6, added: null },
  ])
})

test('counts, offsets, filters and splits see the merged rows', async () => {
  const table = await started(9)
  change(table, 2, avroBlock(2, [row(1, 6, 'b')]), deleteBlock(2, [3]))
  const dataset = await openDataset(table.folder)
  expect(await dataset.count()).toBe(3)
  expect(spell(await dataset.read({ offset: 1, limit: 2 }))).toEqual(['4a', '1b'])
  expect(spell(await dataset.read({ filter: { text: 'a' } }))).toEqual(['2a', '4a'])
  const splits = JSON.parse(JSON.stringify(await dataset.splits({ splitBytes: 1 })))
  const parts = await Promise.all(splits.map(async split => spell(await (await openSplit(split)).read())))
  expect(parts).toEqual([['2a'], ['4a'], ['1b']])
})

describe('partitions', () => {
  const partitioned = { 'table.partition.fields': 'part', 'table.keygenerator.type': 'SIMPLE' }

  test.each(['x', 'part=x'])('one that a filter rules out is not opened: %s', async folder => {
    const table = newTable(9, partitioned)
    await table.base(`${folder}/f`, 1, [row(1, 5, 'a', { part: 'x' })])
    await table.base('__HIVE_DEFAULT_PARTITION__/f', 1, [row(2, 5, 'a', { part: '' }), row(3, 5, 'a')])
    table.log('y/g', 1, block('hfile', { 0: at(1) }))
    table.commit(1)
    for (const [part, expected] of [
      ['x', '1a'],
      ['', '2a'],
      [null, '3a'],
    ])
      expect(await rowsOf(table, { filter: { part } })).toBe(expected)
    await expect(read(table)).rejects.toMatchObject(failure('UNSUPPORTED', 'HFile'))
  })

  test('a folder that is made from a time rules nothing out', async () => {
    const table = newTable(9, { ...partitioned, 'table.keygenerator.type': 'TIMESTAMP' })
    await table.base('2026/01/f', 1, [row(1, 5, 'a', { part: '2026-01-02' })])
    table.commit(1)
    expect(await rowsOf(table, { filter: { part: '2026-01-02' } })).toBe('1a')
  })

  test('a dropped column comes from the folder', async () => {
    const flags = ['drop.partition.columns', 'hive_style_partitioning', 'partitionpath.urlencode']
    const table = newTable(9, {
      ...partitioned,
      ...Object.fromEntries(flags.map(flag => [`datasource.write.${flag}`, true])),
    })
    const { part, ...columns } = COLUMNS
    await table.base('part=a%2Fb/f', 1, [row(1, 5, 'a')], columns)
    table.log('part=a%2Fb/f', 1, avroBlock(1, [row(2, 5, 'a')], { columns }))
    table.commit(1, { columns })
    expect((await read(table)).column('part').toArray()).toEqual(['a/b', 'a/b'])
  })
})

describe('refusals', () => {
  test.each([
    ['table.version', '5'],
    ['table.version', '10'],
    ['table.base.file.format', 'ORC'],
    ['record.merge.mode', 'CUSTOM'],
    ['record.merge.strategy.id', '1234'],
    ['compaction.payload.class', 'com.example.Summing', 'Summing'],
    ['table.partial.update.mode', 'IGNORE_DEFAULTS'],
    ['bootstrap.base.path', '/old', 'bootstrap'],
  ])('%s=%s', async (key, value, name = value) => {
    await expect(read(newTable(9, { [key]: value }))).rejects.toMatchObject(failure('UNSUPPORTED', name))
  })

  test.each([
    ['a log block of the kind 42', block(42, { 0: at(2) })],
    ['a command block of the kind 1', block('command', { 0: at(2), 3: '1' })],
    ['a delete block of version 2', block('delete', { 0: at(2) }, Buffer.of(0, 0, 0, 2))],
  ])('%s', async (name, bytes) => {
    const table = await started(9)
    change(table, 2, bytes)
    await expect(read(table)).rejects.toMatchObject(failure('UNSUPPORTED', name))
  })

  test('a column that schema-on-read renamed', async () => {
    const table = await started(9)
    table.commit(2)
    const schemas = ['text', 'words'].map(name => ({ fields: [{ id: 3, name, type: 'string' }] }))
    table.put(`.hoodie/.schema/${at(2)}.schemacommit`, JSON.stringify({ schemas }))
    await expect(read(table)).rejects.toMatchObject(failure('UNSUPPORTED', 'renamed'))
    expect(await rowsOf(table, { version: BigInt(at(1)) })).toBe('1a 2a 3a 4a')
  })

  test('a file that labels milliseconds as microseconds', async () => {
    const table = newTable(6)
    const schema = { fields: [{ name: 'time', type: 'timestamp', unit: 'us', utc: true }] }
    table.put(`f_0-1-1_${at(1)}.parquet`, await encodeParquet([{ time: new Date(1_700_000_000) }], { schema }))
    table.commit(1, { columns: { time: { type: 'long', logicalType: 'timestamp-millis' } } })
    await expect(read(table)).rejects.toMatchObject(failure('UNSUPPORTED', 'as microseconds'))
  })

  test('a path outside the table, a schema that holds itself, and logs past the limits', async () => {
    const [outside, endless, large] = [newTable(6), newTable(6), await started(9)]
    outside.put(`.hoodie/${at(1)}.commit`, '{"partitionToWriteStats":{"":[{"path":"../f_0_1.parquet"}]}}')
    await expect(read(outside)).rejects.toMatchObject(failure('CORRUPT_METADATA', 'outside'))
    endless.commit(1, { columns: { next: 'Row' } })
    await expect(read(endless)).rejects.toMatchObject(failure('LIMIT_EXCEEDED', 'schemaDepth'))
    change(
      large,
      2,
      avroBlock(
        2,
        Array.from({ length: 500 }, (_, id) => row(id, 6, 'many words')),
      ),
    )
    for (const [name, most] of [
      ['logBytes', 5000],
      ['logEntries', 100],
    ])
      await expect(read(large, { limits: { [name]: most } })).rejects.toMatchObject(failure('LIMIT_EXCEEDED', name))
  })

  test('a committed log that is cut or damaged gives a ParquetError', async () => {
    const table = await started(9)
    const file = change(table, 2, avroBlock(2, [row(1, 6, 'b')]), deleteBlock(2, [2, 6]))
    const whole = fs.readFileSync(file)
    fs.writeFileSync(file, whole.subarray(0, -1))
    await expect(read(table)).rejects.toMatchObject({ code: 'TRUNCATED' })
    for (let position = 0; position < whole.length; position += 3) {
      fs.writeFileSync(file, Uint8Array.from(whole).fill(255, position, position + 1))
      const outcome = await rowsOf(table).catch(error => error)
      // Blocks have no checksum, so a changed value goes unnoticed.
      if (typeof outcome !== 'string') expect(outcome).toBeInstanceOf(ParquetError)
    }
  })
})
