import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  compact,
  Decimal,
  deleteRows,
  readMetadata,
  readRows,
  Timestamp,
  vacuum,
  writeDataset,
} from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import {
  actionsIn,
  column,
  columnsIn,
  commit,
  define,
  filesIn,
  idsIn,
  rowsIn,
  versionCount,
  withIds,
} from './delta-writing.js'

const scratch = scratchFolder()
let count = 0
const newFolder = () => scratch(`table-${count++}`)
const failure = (code, text) => ({ code, message: expect.stringContaining(text) })
const NOW = { retentionHours: 0, force: true }

async function start(data, options) {
  const folder = newFolder()
  await writeDataset(folder, data, { format: 'delta', ...options })
  return folder
}

const startTyped = (type, values) =>
  start(
    values.map(v => ({ v })),
    { schema: { fields: [{ name: 'v', nullable: true, ...type }] } },
  )

describe('changes', () => {
  test('each is one version, and the old ones stay readable', async () => {
    const folder = await start([...withIds([1, 2], { k: 'a' }), ...withIds([3], { k: 'b' })], { partitionBy: ['k'] })
    expect(await writeDataset(folder, withIds([4], { k: 'a' }))).toMatchObject({ rows: 1, version: 1n })
    expect(await deleteRows(folder, { id: 2 }, { dryRun: true })).toEqual({
      rows: 1,
      files: 1,
      dryRun: true,
      version: 1n,
    })
    expect(await deleteRows(folder, { id: 2 })).toMatchObject({ rows: 1, files: 1, version: 2n })
    expect(await compact(folder, { sortBy: ['id'] })).toMatchObject({
      before: { files: 3 },
      after: { files: 2 },
      version: 3n,
    })
    expect([...actionsIn(folder, 'add'), ...actionsIn(folder, 'remove')].some(file => file.dataChange)).toBe(false)
    await writeDataset(folder, withIds([5], { k: 'b' }), { overwrite: 'partitions' })
    expect(await writeDataset(folder, withIds([6], { k: 'c' }), { replaceWhere: { id: { $gte: 4 } } })).toMatchObject({
      rowsDeleted: 2,
    })
    await writeDataset(folder, withIds([7], { k: 'a' }), { overwrite: true })
    await deleteRows(folder, { k: 'a' })
    const versions = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(version => idsIn(folder, { version })))
    expect(versions).toEqual([[1, 2, 3], [1, 2, 3, 4], [1, 3, 4], [1, 3, 4], [1, 4, 5], [1, 6], [7], []])
    expect(readdirSync(folder).sort()).toEqual(['_delta_log', 'k=a', 'k=b', 'k=c'])
  })

  test('one that changes nothing, or fails, leaves nothing', async () => {
    const folder = await start(withIds([1]))
    await writeDataset(folder, [])
    await deleteRows(folder, { id: 9 })
    await compact(folder)
    await expect(writeDataset(folder, withIds([2]), { replaceWhere: { id: 1 } })).rejects.toMatchObject({
      code: 'INVALID_VALUE',
    })
    await expect(writeDataset(folder, withIds([2]), { partitionBy: ['id'] })).rejects.toMatchObject({
      code: 'SCHEMA_MISMATCH',
    })
    expect([versionCount(folder), filesIn(folder).length]).toEqual([1, 1])
    const fresh = newFolder()
    await expect(writeDataset(fresh, [{ id: 1, v: null }], { format: 'delta' })).rejects.toMatchObject({ column: 'v' })
    expect(readdirSync(fresh)).toEqual([])
  })

  test('other folders are refused', async () => {
    const [plain, hudi, table] = [
      newFolder(),
      newFolder(),
      await start(withIds([1], { k: 'a' }), { partitionBy: ['k'] }),
    ]
    await writeDataset(plain, withIds([1]))
    mkdirSync(join(hudi, '.hoodie'), { recursive: true })
    for (const folder of [plain, hudi, join(table, 'k=a'), join(table, 'k=new'), join(table, 'sub/folder')]) {
      await expect(writeDataset(folder, withIds([2]), { format: 'delta' })).rejects.toMatchObject({
        code: 'UNSUPPORTED',
      })
      await expect(vacuum(folder)).rejects.toMatchObject({ code: 'UNSUPPORTED' })
      expect(existsSync(join(folder, '_delta_log'))).toBe(false)
    }
  })

  test('a derived key must be derived again', async () => {
    const partitionBy = [{ column: 'ts', by: 'day' }]
    const rows = [{ id: 1, ts: new Date('2024-03-01T10:00Z') }]
    const folder = await start(rows, { partitionBy })
    await expect(writeDataset(folder, rows)).rejects.toMatchObject({ code: 'UNKNOWN_COLUMN', column: 'day' })
    await writeDataset(folder, rows, { partitionBy })
    expect(actionsIn(folder, 'add')[0].partitionValues).toEqual({ day: '2024-03-01' })
  })

  test('partition values and paths are escaped', async () => {
    const rows = ['a b/c%20+é', null].map((k, id) => ({ id, k, at: new Date('2024-03-01T10:00:00.5Z') }))
    const folder = await start(rows, { partitionBy: ['k', 'at'] })
    const [add] = actionsIn(folder, 'add')
    expect(add.partitionValues).toEqual({ k: 'a b/c%20+é', at: '2024-03-01T10:00:00.500000Z' })
    expect(add.path).toMatch(/^k=a%20b%252Fc%252520\+%C3%A9\/at=2024-03-01%2010%253A00%253A00.5\/part-/)
    expect((await rowsIn(folder)).map(row => row.k)).toEqual(['a b/c%20+é', null])
    await expect(writeDataset(folder, [{ ...rows[0], k: '' }])).rejects.toMatchObject({
      code: 'INVALID_VALUE',
      column: 'k',
    })
  })

  test('the commands start, change and vacuum a table', async () => {
    const [folder, csv] = [newFolder(), scratch('rows.csv')]
    const run = (...args) => execFileSync(process.execPath, ['dist/node/cli.js', ...args], { encoding: 'utf8' })
    writeFileSync(csv, 'id,note\n1,a\n2,b\n')
    run('convert', csv, folder, '--format', 'delta')
    run('convert', csv, folder, '--overwrite')
    run('delete', folder, '--filter', '{"id":1}')
    expect(run('vacuum', folder, '--retention-hours', '0', '--force')).toContain('Deleted 2 files')
    expect(await idsIn(folder)).toEqual([2])
  })
})

describe('columns', () => {
  test.each([
    [{ type: 'uint8' }, 255, 'short', 255],
    [{ type: 'uint32' }, 2 ** 32 - 1, 'long', 2n ** 32n - 1n],
    [{ type: 'uint64' }, 2n ** 64n - 1n, 'decimal(20,0)', new Decimal(2n ** 64n - 1n, 0)],
    [{ type: 'float16' }, 1.5, 'float', 1.5],
    [{ type: 'uuid' }, '00112233-4455-6677-8899-aabbccddeeff', 'string', '00112233-4455-6677-8899-aabbccddeeff'],
    [{ type: 'binary', typeLength: 2 }, Uint8Array.of(1, 2), 'binary', Uint8Array.of(1, 2)],
    [{ type: 'decimal', precision: 50, scale: 2 }, '1.50', 'decimal(38,2)', new Decimal(150n, 2)],
    [{ type: 'timestamp', unit: 'ns' }, new Timestamp(5000n), 'timestamp', new Timestamp(5000n, 'us')],
    [{ type: 'variant' }, { a: [true] }, 'variant', { a: [true] }],
  ])('%j widens without loss', async (type, value, deltaType, read) => {
    const folder = await startTyped(type, [value, null])
    expect(columnsIn(folder)[0].type).toBe(deltaType)
    expect(await rowsIn(folder)).toEqual([{ v: read }, { v: null }])
  })

  test.each([
    [{ type: 'timestamp', unit: 'ns' }, new Timestamp(5001n)],
    [{ type: 'decimal', precision: 50, scale: 0 }, 10n ** 40n],
    [{ type: 'time', unit: 'us' }, '10:00:00'],
    [{ type: 'int64', duration: 'ms' }, 1n],
    [{ type: 'list', element: { type: 'null' } }, []],
  ])('%j is an error where it would lose something', async (type, value) => {
    await expect(startTyped(type, [value])).rejects.toMatchObject({ name: 'ParquetError', column: 'v' })
  })

  test('the protocol is only as high as the types need', async () => {
    const folder = await start(withIds([1]))
    expect(actionsIn(folder, 'protocol')).toEqual([{ minReaderVersion: 1, minWriterVersion: 2 }])
    await writeDataset(folder, withIds([2], { clock: new Timestamp(0n, 'us', false) }))
    expect(actionsIn(folder, 'protocol')).toEqual([
      {
        minReaderVersion: 3,
        minWriterVersion: 7,
        readerFeatures: ['timestampNtz'],
        writerFeatures: ['appendOnly', 'invariants', 'timestampNtz'],
      },
    ])
  })

  test('they are added at any depth, and keep their types', async () => {
    const folder = await start([{ id: 1n, s: { a: 'x' }, l: [{ p: 1 }] }])
    await writeDataset(folder, [{ ID: 2, s: { b: true }, l: [{ q: 'y', p: 2 }], more: 'z' }])
    expect(await rowsIn(folder)).toEqual([
      { id: 1n, s: { a: 'x', b: null }, l: [{ p: 1, q: null }], more: null },
      { id: 2n, s: { a: null, b: true }, l: [{ p: 2, q: 'y' }], more: 'z' },
    ])
    await expect(writeDataset(folder, [{ id: 2.5 }])).rejects.toMatchObject({ code: 'INVALID_VALUE', column: 'id' })
    await expect(writeDataset(folder, [{ id: '3' }])).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH', column: 'id' })
    await writeDataset(folder, [{ id: 'text', k: 1 }], { overwrite: true, partitionBy: ['k'] })
    expect(await rowsIn(folder)).toEqual([{ id: 'text', k: 1 }])
  })

  test('NOT NULL holds at any depth', async () => {
    const inner = { type: 'struct', fields: [column('a', 'long', {}, false), column('b', 'long')] }
    const folder = define(newFolder(), {
      fields: [column('id', 'long', {}, false), column('s', inner), column('none', 'void')],
    })
    for (const row of [{ id: null }, { s: { a: 1 } }, { id: 1, s: { b: 1 } }])
      await expect(writeDataset(folder, [row])).rejects.toMatchObject(failure('INVALID_VALUE', 'required'))
    await writeDataset(folder, [{ id: 1 }, { id: 2, s: { a: 1 } }])
    expect(await idsIn(folder)).toEqual([1, 2])
  })
})

describe('statistics', () => {
  const boundsOf = async (type, values) =>
    /"minValues":\{(?:"v":(.*))?\},"maxValues":\{(?:"v":(.*))?\},/
      .exec(actionsIn(await startTyped(type, values), 'add')[0].stats)
      .slice(1)
  test.each([
    ['int64', [2n ** 63n - 1n, 2n ** 53n + 1n], ['9007199254740993', '9223372036854775807']],
    ['double', [1, Number.NaN], [undefined, undefined]],
    ['double', [1, Number.POSITIVE_INFINITY], [undefined, undefined]],
    ['double', [0], ['-0.0', '0.0']],
    ['float', [0.1], ['1.0000000149011612e-1', '1.0000000149011612e-1']],
    ['string', ['é'.repeat(40)], [`"${'é'.repeat(32)}"`, `"${'é'.repeat(31)}ê"`]],
    [
      'timestamp',
      [new Timestamp(-1000n), new Timestamp(1000n)],
      ['"1969-12-31T23:59:59.999Z"', '"1970-01-01T00:00:00.001Z"'],
    ],
    ['timestamp', ['9999-12-31T23:59:59.999999Z'], [undefined, undefined]],
    ['date', ['0001-01-01', null], ['"0001-01-01"', '"0001-01-01"']],
  ])('of %s %s', async (type, values, bounds) => {
    expect(await boundsOf({ type }, values)).toEqual(bounds)
  })

  test.each([
    [{ 'delta.dataSkippingNumIndexedCols': '2' }, { id: 0, s: { a: 1 } }],
    [{ 'delta.dataSkippingStatsColumns': 'S.b, `x.y`' }, { s: { b: 1 }, 'x.y': 1 }],
  ])('go to the columns that %j names', async (configuration, nullCount) => {
    const folder = define(newFolder(), { configuration })
    await writeDataset(folder, [{ id: 1, s: { a: 1, b: 2 }, 'x.y': 3 }, { id: 2 }], { rowGroupRows: 1 })
    expect(JSON.parse(actionsIn(folder, 'add')[0].stats).nullCount).toEqual(nullCount)
  })
})

describe('tables of other writers', () => {
  const ruled = metadata => ({ fields: [column('id', 'double', metadata)] })
  test.each([
    ['icebergCompatV2', { features: ['icebergCompatV2'] }],
    ['writer version 8', { protocol: { minWriterVersion: 8 } }],
    ['"positive"', { configuration: { 'delta.constraints.positive': 'id > 0' } }],
    ['invariant', ruled({ 'delta.invariants': '{}' })],
    ['generated', ruled({ 'delta.generationExpression': '1' })],
    ['identity', ruled({ 'delta.identity.start': 1 })],
    ['default', ruled({ CURRENT_DEFAULT: '1' })],
  ])('%s is refused by name', async (name, table) => {
    await expect(writeDataset(define(newFolder(), table), withIds([1]))).rejects.toMatchObject(
      failure('UNSUPPORTED', name),
    )
  })

  test('one that is append-only can be added to and compacted', async () => {
    const folder = define(newFolder(), { configuration: { 'delta.appendOnly': 'true' } })
    for (const id of [1, 2]) await writeDataset(folder, withIds([id]))
    expect((await compact(folder)).after.files).toBe(1)
    await expect(deleteRows(folder, { id: 1 })).rejects.toMatchObject(failure('UNSUPPORTED', 'appendOnly'))
    await expect(writeDataset(folder, [], { overwrite: true })).rejects.toMatchObject(
      failure('UNSUPPORTED', 'appendOnly'),
    )
  })

  test('one with a change data feed gets change files where a file loses some rows', async () => {
    const folder = define(newFolder(), {
      features: ['changeDataFeed'],
      configuration: { 'delta.enableChangeDataFeed': 'true' },
    })
    await writeDataset(folder, withIds([1, 2]))
    await writeDataset(folder, withIds([0]), { replaceWhere: { id: { $lt: 2 } } })
    const changes = await Promise.all(actionsIn(folder, 'cdc').map(({ path }) => readRows(join(folder, path))))
    expect(changes.flat()).toEqual([
      { id: 1, _change_type: 'delete' },
      { id: 0, _change_type: 'insert' },
    ])
    await deleteRows(folder, { id: 2 })
    expect(actionsIn(folder, 'cdc')).toEqual([])
  })

  test.each(['name', 'id'])('columns are mapped by %s', async mode => {
    const folder = define(newFolder(), {
      protocol: { minReaderVersion: 2, minWriterVersion: 5 },
      configuration: { 'delta.columnMapping.mode': mode, 'delta.columnMapping.maxColumnId': '7' },
      fields: [column('id', 'double', { 'delta.columnMapping.id': 3, 'delta.columnMapping.physicalName': 'stored' })],
    })
    const { files } = await writeDataset(folder, withIds([2, 1], { s: { a: 'x' } }), {
      sortBy: ['id'],
      bloomFilters: ['s.a'],
    })
    expect((await readMetadata(join(folder, files[0]))).schema.fields).toMatchObject([
      { name: 'stored', fieldId: 3 },
      { fieldId: 8, fields: [{ fieldId: 9 }] },
    ])
    expect(JSON.parse(actionsIn(folder, 'add')[0].stats).maxValues.stored).toBe(2)
    await deleteRows(folder, { id: 1 })
    expect(await rowsIn(folder)).toEqual([{ id: 2, s: { a: 'x' } }])
  })

  test('commit times ascend and row ids are fresh, even in a race', async () => {
    const folder = define(newFolder(), {
      features: ['inCommitTimestamp', 'rowTracking', 'domainMetadata'],
      configuration: { 'delta.enableInCommitTimestamps': 'true' },
    })
    commit(folder, { commitInfo: { inCommitTimestamp: 5e12 } })
    await Promise.all([0, 1, 2].map(() => writeDataset(folder, withIds([1, 2]))))
    expect([2, 3, 4].map(version => actionsIn(folder, 'commitInfo', version)[0].inCommitTimestamp - 5e12)).toEqual([
      1, 2, 3,
    ])
    expect([2, 3, 4].map(version => actionsIn(folder, 'add', version)[0].baseRowId)).toEqual([0, 2, 4])
  })
})

test('a checkpoint holds all that the commits before it did', async () => {
  const folder = define(newFolder(), {
    features: ['domainMetadata'],
    configuration: { 'delta.checkpointInterval': '4' },
  })
  const expired = { remove: { path: 'old.parquet', deletionTimestamp: 1, dataChange: true } }
  commit(
    folder,
    { txn: { appId: 'app', version: 7, other: 1 } },
    { domainMetadata: { domain: 'd', configuration: '{}', removed: false } },
    expired,
  )
  for (const id of [1, 2]) await writeDataset(folder, withIds([id]))
  await deleteRows(folder, { id: 1 })
  const log = join(folder, '_delta_log')
  const rows = await readRows(join(log, '00000000000000000004.checkpoint.parquet'))
  const kinds = rows.map(row => Object.keys(row).find(kind => row[kind]))
  expect(kinds).toEqual(['protocol', 'metaData', 'txn', 'domainMetadata', 'add', 'remove'])
  expect(JSON.parse(readFileSync(join(log, '_last_checkpoint')))).toMatchObject({ version: 4, size: 6 })
  for (const name of readdirSync(log)) if (name.endsWith('.json')) rmSync(join(log, name))
  expect((await writeDataset(folder, withIds([3]))).version).toBe(5n)
  expect(await idsIn(folder)).toEqual([2, 3])
})

test('the version of a transaction keeps all 64 bits, from a commit and from a checkpoint', async () => {
  const folder = define(newFolder(), { configuration: { 'delta.checkpointInterval': '1' } })
  const log = join(folder, '_delta_log')
  const version = 2n ** 63n - 3n
  const appId = '"version":1}'
  writeFileSync(
    join(log, '00000000000000000001.json'),
    `{"txn":{"appId":${JSON.stringify(appId)},"version":${version},"lastUpdated":5}}`,
  )
  for (const next of [2, 3]) {
    await writeDataset(folder, withIds([next]))
    const rows = await readRows(join(log, `0000000000000000000${next}.checkpoint.parquet`))
    expect(rows.flatMap(row => row.txn ?? [])).toEqual([{ appId, version, lastUpdated: 5n }])
  }
})

describe('vacuum', () => {
  function age(folder) {
    for (const path of readdirSync(folder, { recursive: true }))
      if (!path.startsWith('_delta_log')) utimesSync(join(folder, path), 1, 1)
  }

  test('keeps what was removed within the retention, and then erases it', async () => {
    const folder = await start(
      [
        { id: 1, k: 'secret' },
        { id: 2, k: 'b' },
      ],
      { partitionBy: ['k'] },
    )
    await deleteRows(folder, { id: 1 })
    age(folder)
    writeFileSync(join(folder, 'being-written.parquet'), '')
    expect(await vacuum(folder)).toEqual({ files: [], bytes: 0, retentionHours: 168, dryRun: false })
    await expect(vacuum(folder, { retentionHours: 167 })).rejects.toMatchObject(
      failure('INVALID_ARGUMENT', '168 hours'),
    )
    expect((await vacuum(folder, { ...NOW, dryRun: true })).files).toHaveLength(2)
    expect(await idsIn(folder, { version: 0 })).toEqual([1, 2])
    await vacuum(folder, NOW)
    expect(readdirSync(folder).sort()).toEqual(['_delta_log', 'k=b'])
    expect(await idsIn(folder)).toEqual([2])
  })

  test('takes only data files that are no part of a table', async () => {
    const folder = define(newFolder(), {
      configuration: { 'delta.deletedFileRetentionDuration': 'interval 1 day 12 hours' },
    })
    const deletionVector = {
      storageType: 'u',
      pathOrInlineDv: 'ab^-aqEH.-t@S}K{vb[*k^',
      sizeInBytes: 40,
      cardinality: 6,
    }
    commit(folder, { add: { path: 'a%20b.parquet', deletionVector } }, { add: { path: 'file:///moved/c.parquet' } })
    const vector = 'ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin'
    const kept = [
      'a b.parquet',
      '.a b.parquet.crc',
      'c.parquet',
      vector,
      'notes.txt',
      '_own/x.parquet',
      'inner/_delta_log/0.json',
      'inner/x.parquet',
    ]
    const garbage = [
      '.part-1.parquet.1.tmp',
      '.x.parquet.crc',
      '_change_data/x.parquet',
      'deletion_vector_1.bin',
      'x.parquet',
    ]
    for (const path of [...kept, ...garbage]) {
      mkdirSync(join(folder, path, '..'), { recursive: true })
      writeFileSync(join(folder, path), '')
    }
    age(folder)
    expect(await vacuum(folder)).toMatchObject({ files: garbage, retentionHours: 36 })
    expect([...kept, ...garbage].filter(path => existsSync(join(folder, path)))).toEqual(kept)
  })

  test('a longer retention holds after a checkpoint has dropped the tombstone', async () => {
    const folder = define(newFolder(), {
      configuration: { 'delta.deletedFileRetentionDuration': '0 hours', 'delta.checkpointInterval': '1' },
    })
    await writeDataset(folder, withIds([1]))
    await deleteRows(folder, { id: 1 })
    age(folder)
    expect((await vacuum(folder, { retentionHours: 1 })).files).toEqual([])
    expect((await vacuum(folder)).files).toHaveLength(1)
  })
})

test('the commit of a delete holds no erased value, though these were the bounds of their file', async () => {
  const folder = await start(['aaa-erased', 'kept', 'zzz-erased'].map(name => ({ name })))
  await deleteRows(folder, { name: { $ne: 'kept' } })
  const [before, after] = ['0', '1'].map(version =>
    readFileSync(join(folder, '_delta_log', `${version.padStart(20, '0')}.json`), 'utf8'),
  )
  expect([before.includes('erased'), after.includes('erased'), after.includes('kept')]).toEqual([true, false, true])
})
