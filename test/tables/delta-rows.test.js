// Which rows and values a Delta table gives.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import {
  Decimal,
  defineSchema,
  encodeParquet,
  openDataset,
  openSplit,
  readTable,
  Timestamp,
  t,
} from '../../ts/index.ts'
import { readValues } from '../../ts/table/values.ts'
import { StoredPrimitive } from '../../ts/table/variant/encode.ts'
import { Primitive } from '../../ts/table/variant/encoding.ts'
import { folderMaker, rowsOf } from '../dataset/folders.js'
import { read, readSplits } from '../dataset/stated-list.js'
import {
  add,
  bitmapOf,
  checkpoint,
  column,
  commits,
  ids,
  inlineVector,
  logName,
  metaData,
  protocol,
  remove,
  START,
  storedVector,
} from './delta-logs.js'

const folderWith = folderMaker()
const open = async (files, options) => openDataset(await folderWith(files), options)

describe('deleted rows', () => {
  const stored = storedVector([1, 2])
  const stats = (min, max) => ({
    numRecords: max - min + 1,
    tightBounds: false,
    minValues: { id: min },
    maxValues: { id: max },
  })
  const first = { stats: stats(0, 4), deletionVector: inlineVector([3]) }
  const files = {
    a: ids(0, 1, 2, 3, 4),
    b: ids(5, 6, 7),
    c: ids(8),
    [stored.path]: stored.bytes,
    ...commits(
      [...START, add('a', first), add('b', { stats: stats(5, 7), deletionVector: stored.descriptor })],
      [add('a', { ...first, deletionVector: inlineVector([0, 3]) }), remove('a', first), add('c')],
    ),
  }
  const LEFT = [1, 2, 4, 5, 8]
  const asRows = values => values.map(id => ({ id }))

  test('stay deleted under every window, with and without a filter', async () => {
    const root = await folderWith(files)
    for (const filter of [undefined, { id: { $gte: 0 } }]) {
      for (let offset = 0; offset <= 6; offset += 2) {
        for (const limit of [0, 1, 4, Number.POSITIVE_INFINITY]) {
          const expected = LEFT.slice(offset, offset + limit)
          expect(await (await openDataset(root)).count({ filter, offset, limit })).toBe(expected.length)
          expect(await read(await openDataset(root), { filter, offset, limit })).toEqual(asRows(expected))
        }
      }
    }
  })

  test('stay deleted in aggregates, ordered reads and splits', async () => {
    const dataset = await open(files)
    const values = { n: { $count: '*' }, min: { $min: 'id' }, max: { $max: 'id' } }
    expect((await dataset.aggregate({ values, filter: { id: { $lt: 8 } } })).toRows()).toEqual([
      { n: 4n, min: 1, max: 5 },
    ])
    expect(await read(dataset, { orderBy: [{ column: 'id', descending: true }], limit: 2 })).toEqual(asRows([8, 5]))
    expect(await readSplits(await dataset.splits({ splitBytes: 1 }))).toEqual(asRows(LEFT))
  })

  test('stay deleted in the commands', async () => {
    const root = await folderWith(files)
    const cli = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url))
    const output = (...args) => spawnSync(process.execPath, [cli, ...args], { encoding: 'utf8' }).stdout
    expect(output('cat', root, '--format', 'csv', '--version', '0').split(/\s+/)).toEqual([
      'id',
      '0',
      '1',
      '2',
      '4',
      '5',
      '',
    ])
    expect(output('count', root, '--as-of', '2999-01-01')).toBe('5\n')
    expect(JSON.parse(output('inspect', root, '--json'))).toMatchObject({ numRows: 5, table: { format: 'delta' } })
    expect(output('history', root)).toMatch(/^version +time +operation\n +1 +\d{4}-.*\n +0 /)
  })

  test.each([
    ['checksum', stored.descriptor, { [stored.path]: stored.bytes.map((byte, at) => byte ^ (at === 38)) }],
    ['beyond the end', { ...stored.descriptor, sizeInBytes: 2 ** 40 }, { [stored.path]: stored.bytes }],
    ['no such file', stored.descriptor],
    ['storage type "x"', { ...stored.descriptor, storageType: 'x' }],
    ['outside the table', { ...stored.descriptor, pathOrInlineDv: `../${stored.descriptor.pathOrInlineDv}` }],
    ['from a file of 3', { ...inlineVector([0]), cardinality: 2 ** 40 }],
    ['Row 9', inlineVector([9])],
    ['more rows', inlineVector([0], bitmapOf([0, 1]))],
    ['2 are stated', inlineVector([0, 1], bitmapOf([0]))],
    ['ends too early', inlineVector([0], bitmapOf([0]).subarray(0, 30))],
  ])('a bad vector is refused: %s', async (words, deletionVector, others) => {
    const dataset = await open({ a: ids(0, 1, 2), ...others, ...commits([...START, add('a', { deletionVector })]) })
    await expect(dataset.read()).rejects.toThrow(words)
  })
})

test('the log answers counts and rules files out, so they need not exist', async () => {
  const file = (name, key, id) =>
    add(name, {
      partitionValues: { key },
      size: 7,
      stats: { numRecords: 1, minValues: { id }, maxValues: { id }, nullCount: { id: 0 } },
    })
  const log = commits([
    protocol(),
    metaData({ key: 'string', id: 'integer' }, ['key']),
    file('a', 'x', 1),
    file('gone', 'x', 2),
    file('lost', 'y', 1),
  ])
  const dataset = await open({ a: ids(1), ...log })
  expect(dataset.files[2]).toMatchObject({ partition: { key: 'y' }, numRows: 1, byteLength: 7 })
  expect([
    await dataset.count(),
    await dataset.count({ filter: { key: 'x' } }),
    await dataset.count({ filter: { id: null } }),
  ]).toEqual([3, 2, 0])
  const { files } = await dataset.explain({ filter: { key: 'x', id: 1 } })
  expect(files.map(({ skippedBy }) => skippedBy)).toEqual([undefined, 'statistics', 'partition'])
  expect(await read(dataset, { limit: 1 })).toEqual([{ key: 'x', id: 1 }])
  await expect(dataset.read()).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a limit is reached although the log overstates its rows', async () => {
  const dataset = await open({
    a: ids(1),
    b: ids(2),
    ...commits([...START, add('a', { stats: { numRecords: 9 } }), add('b')]),
  })
  expect(await read(dataset, { limit: 2 })).toEqual([{ id: 1 }, { id: 2 }])
})

const micros = text => new Timestamp(BigInt(Date.parse(text)) * 1_000_000n + 999_000n, 'us')
const widened = column('x', 'double', { 'delta.typeChanges': [{ fromType: 'float', toType: 'double' }] })

test.each([
  ['string', t.string(), 'abcdef', '"abc"', '"abc"', 'b'],
  ['string', t.string(), 'ab😀', '"ab"', '"ab\\ufffd"', 'b'],
  ['string', t.string(), 'ab😀', '"ab\\ud83d"', '"ab?\\ufffd"', 'b'],
  [
    'timestamp',
    t.timestamp('us'),
    micros('2024-01-01T00:00:00.123Z'),
    '"2024-01-01T01:00:00.123+01:00"',
    '"2024-01-01T00:00:00.123Z"',
    '2024-01-01T00:00:00.124Z',
  ],
  ['long', t.int64(), 2n ** 60n + 1n, '1152921504606846977', '1152921504606846977', 2n ** 61n],
  ['decimal(38,20)', t.decimal(38, 20), new Decimal(10n ** 20n + 1n, 20), '1.00000000000000000001', '1.0', 2],
  ['float', t.float(), Math.fround(0.1), '0.1', '0.1', 0.2],
  [widened, t.float(), Math.fround(0.1), '0.1', '0.1', 0.2],
  ['double', t.double(), Number.NaN, '1', '2', 3],
  ['double', t.double(), 5, '1', '"NaN"', 0],
])('rounded bounds of %j keep their row, and still rule out others', async (type, storedType, x, min, max, other) => {
  const stats = `{"numRecords":1,"minValues":{"x":${min}},"maxValues":{"x":${max}}}`
  const log = commits([protocol('typeWidening'), metaData([type.name ? type : column('x', type)]), add('a', { stats })])
  const dataset = await open({ a: { rows: [{ x }], schema: { x: storedType } }, ...log })
  expect(await dataset.count({ filter: { x } })).toBe(1)
  expect((await dataset.explain({ filter: { x: other } })).files[0].skippedBy).toBe('statistics')
})

test("a checkpoint's parsed statistics rule files out", async () => {
  const bounds = t.struct({ id: t.int32() })
  const parsed = { stats_parsed: t.struct({ numRecords: t.int64(), minValues: bounds, maxValues: bounds }) }
  const gone = add('gone', { stats_parsed: { numRecords: 4n, minValues: { id: 1 }, maxValues: { id: 2 } } })
  const dataset = await open({ [logName(3, 'checkpoint.parquet')]: checkpoint([...START, gone], parsed) })
  expect([await dataset.count(), await dataset.count({ filter: { id: 3 } })]).toEqual([4, 0])
})

test('partition values have their types and their places, also in splits, whatever the file holds', async () => {
  const types = {
    bytes: 'binary',
    id: 'integer',
    wall: 'timestamp_ntz',
    cost: 'decimal(5,2)',
    word: 'string',
    none: 'date',
  }
  const partitionValues = { bytes: '\u0001a', wall: '2024-01-01 00:00:00.000001', cost: '1.50', word: 'NULL', none: '' }
  const log = commits([
    protocol('timestampNtz'),
    metaData(types, Object.keys(partitionValues)),
    add('a', { partitionValues }),
  ])
  const dataset = await open({ a: [{ id: 1, word: 'stale' }], ...log })
  const wall = new Timestamp(1704067200000001000n, 'us', false)
  const row = { bytes: Uint8Array.of(1, 97), id: 1, wall, cost: new Decimal(150n, 2), word: 'NULL', none: null }
  expect((await dataset.read()).columnNames).toEqual(Object.keys(types))
  expect(await read(dataset, { filter: row })).toEqual([row])
  expect(await readSplits(await dataset.splits({ filter: { wall } }))).toEqual([row])
})

describe.each(['name', 'id'])('columns mapped by %s', mode => {
  const mapped = (name, type, id) =>
    column(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `c${id}` })
  const list = {
    type: 'array',
    containsNull: true,
    elementType: { type: 'struct', fields: [mapped('inner', 'long', 4)] },
  }
  const columns = [
    mapped('c2', 'long', 1),
    mapped('list', list, 3),
    mapped('added', 'long', 5),
    mapped('key', 'integer', 6),
  ]
  // Each mode must pass over what the other goes by.
  const [name, id] = mode === 'id' ? [n => `c${n + 1}`, n => n] : [n => `c${n}`, n => n + 1]
  const stored = (n, type) => ({ [name(n)]: { ...type, fieldId: id(n) } })
  const files = {
    a: {
      rows: [{ [name(1)]: 1, [name(2)]: 2, [name(3)]: [{ [name(4)]: 4 }] }],
      schema: {
        ...stored(1, t.int32()),
        ...stored(2, t.int32()),
        ...stored(3, t.list(t.struct(stored(4, t.int64())))),
      },
    },
    ...commits([
      protocol('columnMapping'),
      metaData(columns, ['key'], { 'delta.columnMapping.mode': mode }),
      add('a', { partitionValues: { c6: '6' }, stats: { minValues: { c1: 1, c2: 2 }, maxValues: { c1: 1, c2: 2 } } }),
    ]),
  }
  const row = { c2: 1n, list: [{ inner: 4n }], added: null, key: 6 }

  test('are found, also in splits', async () => {
    const dataset = await open(files, { filter: { c2: 1 } })
    expect(await read(dataset)).toEqual([row])
    expect(await readSplits(await dataset.splits())).toEqual([row])
  })

  test('take the types of a schema', async () => {
    const dataset = await open(files, {
      schema: defineSchema({ c2: t.string(), key: t.string(), extra: t.optional(t.int32()) }),
    })
    const expected = [{ ...row, c2: '1', key: '6', extra: null }]
    expect(await read(dataset, { filter: { c2: '1', key: '6' } })).toEqual(expected)
    expect(await readSplits(await dataset.splits())).toEqual(expected)
  })
})

test('a Variant is read from plain structs and from shredded ones', async () => {
  const rowsWith = day => [{ a: 1, b: ['x', 2n, day] }, { a: 'other' }, 7, null].map(v => ({ v }))
  const [rows, expected] = [
    new StoredPrimitive(Primitive.DATE, new Uint8Array(4).fill(255)),
    new Date(-86_400_000),
  ].map(rowsWith)
  const { optional } = t
  const [bytes, variant] = [t.binary(), optional(t.variant())]
  const typed = type => ({ value: optional(bytes), typed_value: optional(type) })
  const stored = t.struct({ metadata: bytes, ...typed(t.struct({ a: t.struct(typed(t.int32())) })) })
  const shredded = { ...optional(stored), annotation: 'variant' }
  const asStruct = async (type, fields) => {
    const file = await readTable(await encodeParquet(rows, { schema: defineSchema({ v: type }) }))
    const plain = { ...file.schema.fields[0], annotation: undefined }
    const groups = readValues(plain, file.column('v').chunks[0], {}, 0, rows.length)
    return { rows: groups.map(v => ({ v })), schema: { v: fields ? optional(t.struct(fields)) : plain } }
  }
  const dataset = await open({
    a: await asStruct(variant, { value: bytes, metadata: bytes }),
    b: await asStruct(shredded),
    c: { rows, schema: { v: shredded } },
    ...commits([protocol('variantType', 'variantShredding'), metaData({ v: 'variant' }), add('a'), add('b'), add('c')]),
  })
  expect(await read(dataset)).toEqual([expected, expected, expected].flat())
  expect(await read(dataset, { filter: { 'v.a': 1 } })).toEqual(Array(3).fill(expected[0]))
  expect(await dataset.count({ filter: { v: null } })).toBe(3)
})

test('a table without files has its columns', async () => {
  const dataset = await open(commits(START))
  expect([(await dataset.read()).columnNames, await dataset.count(), await dataset.splits(), dataset.files]).toEqual([
    ['id'],
    0,
    [],
    [],
  ])
})

test('splits are of format 2, and those of format 1 still open', async () => {
  const root = await folderWith({ 'k=1/a': ids(1) })
  const [split] = await (await openDataset(root)).splits()
  expect(split.format).toBe(2)
  expect(await read(await openSplit({ ...split, format: 1 }))).toEqual(await rowsOf(root))
  await expect(openSplit({ ...split, format: 3 })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})
