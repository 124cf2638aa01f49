import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test } from 'vitest'
import { hashOf } from '../../ts/dataset/tables/iceberg/buckets.ts'
import { openDataset, openSplit } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { serveFolder } from './folder-server.js'
import {
  bytesOf,
  column,
  commitTime,
  LOCATION,
  pairs,
  snapshotId,
  stored,
  struct,
  TableBuilder,
} from './iceberg-tables.js'

const scratch = scratchFolder()
let tableCount = 0
const newTable = (...rest) => new TableBuilder(scratch(`table${tableCount++}`), ...rest)

const ID = column(1, 'id', 'int')
const IDS = [stored(1, 'id', 'int32')]
const withIds = (...ids) => ids.map(id => ({ id }))
const rowsOf = async (place, options, read) => (await (await openDataset(place, options)).read(read)).toRows()
const idsOf = async (...given) => (await rowsOf(...given)).map(row => row.id)

/** A table with one commit for each id. */
async function appended(...ids) {
  const table = newTable([ID])
  for (const id of ids) table.commit([await table.file(IDS, [{ id }])])
  return table
}

/** The ids that pass, and how many files had to be opened. */
async function searched(folder, filter) {
  const { files } = await (await openDataset(folder)).explain({ filter })
  return [await idsOf(folder, {}, { filter }), files.filter(file => !file.skippedBy).length]
}

describe('deletes', () => {
  const KEYED = [...IDS, stored(2, 'key', 'string')]

  test('values apply to older files of their partition, or of all if their spec has none', async () => {
    const table = newTable(
      [ID, column(2, 'key', 'string'), column(3, 'part', 'int')],
      [[[3, 'identity', 'int']], [[3, 'void', 'int']]],
    )
    const data = (first, part) =>
      table.file(
        KEYED,
        ['a', 'null', null].map((key, step) => ({ id: first + step, key })),
        { partition: [part] },
      )
    const deletes = (key, part) => table.equalityDeletes([2], KEYED, [{ key }], { partition: [part] })
    table.commit([await data(10, 1), await data(20, null)])
    table.commit([await deletes(null, 1), await deletes('a', null), await data(30, 1)])
    expect(await idsOf(table.folder)).toEqual([10, 11, 21, 22, 30, 31, 32])
    table.commit([await deletes('null', null)], 1)
    // A file that was rewritten keeps its old sequence number.
    table.commit([{ ...(await data(40, 1)), sequence_number: 1 }, await data(50, 1)])
    const dataset = await openDataset(table.folder)
    const ids = [10, 22, 30, 32, 40, 50, 51, 52]
    expect([await dataset.count(), await idsOf(table.folder, {}, { offset: 1, limit: 2 })]).toEqual([8, [22, 30]])
    const splits = JSON.parse(JSON.stringify(await dataset.splits({ splitBytes: 1 })))
    const parts = await Promise.all(splits.map(async split => (await openSplit(split)).read()))
    expect(parts.flatMap(part => part.toRows().map(row => row.id))).toEqual(ids)
  })

  test('values of nested, promoted, dropped and defaulted columns are compared', async () => {
    const table = newTable([ID, column(2, 'at', struct(column(3, 'x', 'int'), column(4, 'y', 'string')))])
    const at = type => stored(2, 'at', { type: 'struct', fields: [stored(3, 'x', type), stored(4, 'y', 'string')] })
    const places = [{ x: 1, y: 'a' }, { x: 1, y: 'b' }, { x: 2, y: 'a' }, null]
    table.commit([
      await table.file(
        [...IDS, at('int32')],
        places.map((at, id) => ({ id, at })),
      ),
    ])
    const late = column(5, 'late', 'int', { 'initial-default': 7 })
    table.evolve([ID, column(2, 'at', struct(column(3, 'x', 'long'), column(4, 'y', 'string'))), late])
    const rows = [
      { at: places[0], late: 7 },
      { at: places[2], late: 8 },
      { at: null, late: 7 },
    ]
    table.commit([await table.equalityDeletes([3, 4, 5], [at('int64'), stored(5, 'late', 'int32')], rows)])
    table.evolve([ID, column(6, 'at', 'string')])
    expect(await idsOf(table.save())).toEqual([1, 2])
  })

  test('a delete file without its column is refused', async () => {
    const table = newTable([ID, column(2, 'key', 'string')])
    table.commit([await table.file(KEYED, [{ id: 1 }])])
    table.commit([await table.equalityDeletes([2], IDS, [{ id: 1 }])])
    await expect(rowsOf(table.folder)).rejects.toThrow(/lacks the field 2/)
  })

  test('positions apply from their own commit on, until a vector replaces them', async () => {
    const table = newTable([ID])
    const [a, b, c] = await Promise.all([0, 10, 20].map(id => table.file(IDS, withIds(id, id + 1, id + 2))))
    table.commit([
      a,
      b,
      await table.positionDeletes([
        [a, 0],
        [b, 1],
        [c, 0],
      ]),
    ])
    table.commit([c, await table.positionDeletes([[a, 2]], { referenced_data_file: a.file_path })])
    expect(await idsOf(table.folder)).toEqual([1, 10, 12, 20, 21, 22])
    const vector = table.vector(b, [0, 2])
    table.commit([vector, { ...table.vector(c, [1]), status: 2 }])
    expect(await idsOf(table.folder)).toEqual([1, 11, 20, 21, 22])

    const path = vector.file_path.replace(LOCATION, table.folder)
    writeFileSync(path, readFileSync(path).fill(1, 42, 43))
    await expect(rowsOf(table.folder)).rejects.toMatchObject({ code: 'CRC_MISMATCH' })
    await expect(openDataset(table.commit([table.vector(b, [0])]))).rejects.toThrow(/two deletion vectors/)
  })

  test('positions apply where the bounds of their paths were cut to the same text', async () => {
    const table = newTable([ID])
    const data = await table.file(IDS, withIds(1, 2))
    const bounds = pairs({ 2147483546: Buffer.from(LOCATION.slice(0, 16)) })
    table.commit([data, await table.positionDeletes([[data, 0]], { lower_bounds: bounds, upper_bounds: bounds })])
    expect(await idsOf(table.folder)).toEqual([2])
  })
})

test('a table on S3 is found by listing, and read with its deletes', async () => {
  const table = newTable([ID])
  const [a, b] = [await table.file(IDS, withIds(1, 2, 3)), await table.file(IDS, withIds(4, 5))]
  table.commit([a, b])
  table.commit([table.vector(a, [0]), await table.positionDeletes([[b, 1]])])
  table.commit([await table.equalityDeletes([1], IDS, withIds(3))])
  const { s3 } = await serveFolder(table.folder)
  const dataset = await openDataset('s3://bucket/table', { s3 })
  expect([(await dataset.read()).toRows(), await dataset.count()]).toEqual([withIds(2, 4), 2])
  const [split] = await dataset.splits()
  expect((await (await openSplit(split, { s3 })).read()).toRows()).toEqual(withIds(2, 4))
  expect(await idsOf('s3://bucket/table', { s3, version: snapshotId(1) })).toEqual([1, 2, 3, 4, 5])
  expect(await idsOf('s3://bucket/table/metadata/v2.metadata.json', { s3 })).toEqual([2, 3, 4])
  await expect(openDataset('s3://bucket/table/data', { s3 })).rejects.toThrow('Iceberg')
})

test('a manifest may let every field be null', async () => {
  const table = newTable([ID], [[[1, 'identity', 'int']]])
  table.isAllOptional = true
  const file = id =>
    table.file(IDS, withIds(id), { content: null, partition: [id], null_value_counts: pairs({ 1: 0 }) })
  table.commit([await file(1), await file(2)])
  expect(await idsOf(table.folder)).toEqual([1, 2])
  expect(await searched(table.folder, { id: 2 })).toEqual([[2], 1])
})

test('the only metadata file needs no number, and relative paths need not start at the location', async () => {
  const table = await appended()
  table.commit([await table.file(IDS, withIds(1), { file_path: 'old/place/data/0.parquet' })])
  const [snapshot] = table.metadata.snapshots
  snapshot['manifest-list'] = 'old/place/metadata/list1.avro'
  const list = `${table.folder}/metadata/list1.avro`
  const relative = 'old/place/'.padEnd(LOCATION.length - 1, './')
  writeFileSync(list, readFileSync(list, 'latin1').replace(LOCATION, `${relative}/`), 'latin1')
  rmSync(`${table.folder}/metadata/v1.metadata.json`)
  expect(await idsOf(table.save('final.metadata.json'))).toEqual([1])
})

describe('columns', () => {
  test('defaults stand for what a file lacks, in reads of members and in filters', async () => {
    const inner = more => column(2, 'inner', struct(column(3, 'a', 'int'), ...more))
    const table = newTable([ID, inner([])])
    const fields = [...IDS, stored(2, 'inner', { type: 'struct', fields: [stored(3, 'a', 'int32')] })]
    table.commit([await table.file(fields, [{ id: 1, inner: { a: 1 } }, { id: 2 }])])
    const added = (id, name, type, value) => column(id, name, type, { 'initial-default': value })
    table.evolve([
      ID,
      inner([added(4, 'b', 'long', 2n ** 60n + 1n)]),
      added(5, 'point', struct(added(6, 'x', 'float', 0.1), added(7, 'y', 'fixed[2]', '00ff')), {}),
      added(8, 'tags', { type: 'list', 'element-id': 9, element: 'string' }, ['new']),
      column(10, 'later', 'unknown'),
    ])
    const folder = table.save()
    const common = { point: { x: Math.fround(0.1), y: Uint8Array.of(0, 255) }, tags: ['new'], later: null }
    expect(await rowsOf(folder)).toEqual([
      { id: 1, inner: { a: 1, b: 2n ** 60n + 1n }, ...common },
      { id: 2, inner: null, ...common },
    ])
    expect(await rowsOf(folder, {}, { columns: ['point.x'], limit: 1 })).toEqual([{ point: { x: Math.fround(0.1) } }])
    for (const [filter, ids] of [
      [{ 'inner.b': 2n ** 60n + 1n }, [1]],
      [{ 'inner.b': null }, [2]],
      [{ 'point.x': { $gt: 0 } }, [1, 2]],
      [{ point: null }, []],
      [{ point: { $ne: null } }, [1, 2]],
      [{ tags: { $some: 'new' } }, [1, 2]],
      [{ tags: { $some: 'old' } }, []],
      [{ $not: { tags: { $some: 'old' } } }, [1, 2]],
    ])
      expect([filter, await idsOf(folder, {}, { filter })]).toEqual([filter, ids])
  })

  test('promoted columns keep their old bounds', async () => {
    const table = newTable([column(1, 'id', 'long'), column(2, 'day', 'timestamp_ns'), column(3, 'size', 'double')])
    const fields = [...IDS, stored(2, 'day', 'date'), stored(3, 'size', 'float')]
    const fileOf = id => {
      const bounds = pairs({ 1: bytesOf(Int32Array, id), 2: bytesOf(Int32Array, id), 3: bytesOf(Float32Array, id) })
      const more = { lower_bounds: bounds, upper_bounds: bounds, nan_value_counts: id < 0 ? pairs({ 3: 0 }) : null }
      const day = new Date(id * 86_400_000)
      return table.file(fields, [{ id, day, size: id }, ...(id < 0 ? [] : [{ size: Number.NaN }])], more)
    }
    const folder = table.commit([await fileOf(-1), await fileOf(2)])
    expect(await searched(folder, { id: -1 })).toEqual([[-1n], 1])
    expect(await searched(folder, { day: { $gt: '1970-01-02T12:00:00' } })).toEqual([[2n], 1])
    expect(await searched(folder, { size: 2 })).toEqual([[2n], 1])
    expect(await searched(folder, { size: Number.NaN })).toEqual([[null], 1])
  })

  test('a maximum that was cut short and not rounded up hides no row', async () => {
    const table = newTable([ID, column(2, 'text', 'string')])
    const text = 'more than sixteen letters'
    const bounds = pairs({ 2: Buffer.from(text.slice(0, 16)) })
    const more = { lower_bounds: bounds, upper_bounds: bounds }
    const folder = table.commit([await table.file([...IDS, stored(2, 'text', 'string')], [{ id: 1, text }], more)])
    expect([await searched(folder, { text }), await searched(folder, { text: 'n' })]).toEqual([
      [[1], 1],
      [[], 0],
    ])
  })

  test('a UUID is read from bare bytes', async () => {
    const table = newTable([ID, column(2, 'key', 'uuid')])
    const fields = [...IDS, stored(2, 'key', { type: 'binary', typeLength: 16 })]
    const folder = table.commit([
      await table.file(
        fields,
        [0, 255].map(id => ({ id, key: new Uint8Array(16).fill(id) })),
      ),
    ])
    const key = 'ffffffff-ffff-ffff-ffff-ffffffffffff'
    expect(await rowsOf(folder, {}, { filter: { key } })).toEqual([{ id: 255, key }])
  })

  test('a date, a time and a UUID in a shredded Variant keep their types', async () => {
    const table = newTable([column(1, 'v', 'variant')])
    const group = (name, ...fields) => ({ name, type: 'struct', fields })
    const types = { day: 'date', time: { type: 'time', utc: false }, key: 'uuid' }
    const members = Object.entries(types).map(([name, type]) => group(name, stored(undefined, 'typed_value', type)))
    const typed = { ...group('typed_value', ...members), nullable: true }
    const plain = { ...group('v', { name: 'metadata', type: 'binary' }, typed), fieldId: 1 }
    const v = { day: new Date(0), time: '01:02:03.000004', key: 'f79c3e09-677c-4bbd-a479-3f349cb785e7' }
    const typed_value = Object.fromEntries(Object.entries(v).map(([name, value]) => [name, { typed_value: value }]))
    const folder = table.commit([await table.file([plain], [{ v: { metadata: Uint8Array.of(1, 0, 0), typed_value } }])])
    expect(await rowsOf(folder)).toEqual([{ v }])
  })

  test('each file may shred a Variant in its own way', async () => {
    const table = newTable([ID, column(2, 'v', 'variant'), column(3, 'shape', 'geography(srid:4269, karney)')])
    const group = (name, ...fields) => ({ name, type: 'struct', nullable: true, fields })
    const [value, metadata] = [stored(undefined, 'value', 'binary'), { name: 'metadata', type: 'binary' }]
    const typed = group('typed_value', {
      ...group('a', value, stored(undefined, 'typed_value', 'int32')),
      nullable: false,
    })
    const shredded = { ...group('v', metadata, value, typed), fieldId: 2, annotation: 'variant' }
    const values = [{ a: 1, b: [2n] }, { a: 'text' }, 1.5, null]
    const rows = values.map((v, id) => ({ id, v }))
    const files = [shredded, stored(2, 'v', 'variant')].map(field => table.file([...IDS, field], rows))
    const folder = table.commit(await Promise.all(files))
    expect((await rowsOf(folder)).map(row => row.v)).toEqual([...values, ...values])
    expect(await idsOf(folder, {}, { filter: { 'v.a': 1 } })).toEqual([0, 0])
    expect((await openDataset(folder)).schema.fields[2]).toMatchObject({ crs: 'srid:4269', algorithm: 'karney' })
  })
})

describe('partitions', () => {
  test.each([
    [{ type: 'int32' }, 34n, 2017239379],
    [{ type: 'decimal' }, 1420n, -500754589],
    [{ type: 'timestamp', unit: 'ns' }, 1510871468000001001n, -1207196810],
    [{ type: 'string' }, Buffer.from('iceberg'), 1210000089],
  ])('the hash of %o is that of the specification', (field, key, hash) => expect(hashOf(field, key)).toBe(hash))

  test.each([
    ['an unknown transform', 'int', 'zorder', 0, 5],
    ['void', 'int', 'void', null, 5],
    ['a day that Iceberg 0.10 rounded up', 'timestamp', 'day', 0, '1969-12-31T12:00:00'],
    ['an integer that wrapped round', 'int', 'truncate[10]', 2 ** 31 - 2, -(2 ** 31)],
  ])('%s hides no row', async (_, type, transform, part, key) => {
    const table = newTable([ID, column(2, 'key', type)], [[[2, transform, 'int']]])
    const fields = [...IDS, stored(2, 'key', type === 'int' ? 'int32' : { type, utc: false })]
    const folder = table.commit([await table.file(fields, [{ id: 1, key }], { partition: [part] })])
    expect(await idsOf(folder, {}, { filter: { key } })).toEqual([1])
  })
})

test('bytes are ruled out by their truncated partition', async () => {
  const table = newTable([ID, column(2, 'key', 'binary')], [[[2, 'truncate[2]', 'bytes']]])
  const keys = [Uint8Array.of(1), Uint8Array.of(1, 7, 255, 3), Uint8Array.of(255, 255, 255)]
  const fields = [...IDS, stored(2, 'key', 'binary')]
  const files = keys.map((key, id) => table.file(fields, [{ id, key }], { partition: [Buffer.from(key.slice(0, 2))] }))
  const folder = table.commit(await Promise.all(files))
  for (const [id, key] of keys.entries()) expect(await searched(folder, { key })).toEqual([[id], 1])
})

describe('metadata', () => {
  const hint = ({ folder }, text) => writeFileSync(`${folder}/metadata/version-hint.text`, text)

  test('versions are exact, and times go by the log', async () => {
    const table = await appended(1, 2, 3)
    table.metadata['current-snapshot-id'] = snapshotId(1)
    table.metadata['snapshot-log'].push({ 'snapshot-id': snapshotId(1), 'timestamp-ms': commitTime(9) })
    table.evolve([column(1, 'renamed', 'int')])
    const folder = table.save('v4.gz.metadata.json', gzipSync)
    expect(await rowsOf(folder)).toEqual([{ renamed: 1 }])
    expect(await idsOf(folder, { version: snapshotId(2) })).toEqual([1, 2])
    expect(await idsOf(folder, { asOf: new Date(commitTime(9) - 1) })).toEqual([1, 2, 3])
    expect(await idsOf(folder, { asOf: new Date(commitTime(9)) })).toEqual([1])
    for (const options of [{ version: -1 }, { version: snapshotId(4) }, { asOf: new Date(0) }])
      await expect(openDataset(folder, options)).rejects.toThrow(/no snapshot|version/)
    const history = (await (await openDataset(folder)).history()).map(({ version, details }) => [
      version,
      details.isCurrentAncestor,
    ])
    expect(history).toEqual([3, 2, 1].map(sequence => [snapshotId(sequence), sequence === 1]))
  })

  test('the newest file is taken, unless that is in doubt', async () => {
    const table = await appended(1, 2)
    const taken = async () => (await openDataset(table.folder)).table.metadata
    hint(table, '\ufeff1\r\n')
    expect(await taken()).toBe('metadata/v2.metadata.json')
    await expect(openDataset(table.save('00000-a.metadata.json'))).rejects.toThrow(/last of a series/)
    table.metadata['metadata-log'] = [{ 'metadata-file': `${LOCATION}/metadata/v2.metadata.json` }]
    table.save('00001-b.metadata.json')
    expect(await taken()).toBe('metadata/00001-b.metadata.json')
    await expect(openDataset(table.save('00001-c.metadata.json'))).rejects.toThrow(/claim the same version/)
    hint(table, '00001-c')
    expect(await taken()).toBe('metadata/00001-c.metadata.json')
    expect(await idsOf(`${table.folder}/metadata/v1.metadata.json`)).toEqual([1])
  })

  test('a table that was made again is not taken for the dropped one', async () => {
    const table = newTable([ID])
    for (const name of ['00000-old', '00001-old', '00000-new']) {
      table.metadata['table-uuid'] = name.slice(6)
      table.save(`${name}.metadata.json`)
    }
    await expect(openDataset(table.folder)).rejects.toThrow(/different tables/)
  })

  test('a server without listings serves a table, or one metadata file', async () => {
    const table = await appended(1, 2, 3, 4, 5, 6)
    const server = createServer(({ url }, response) => {
      try {
        response.end(readFileSync(table.folder + url))
      } catch {
        response.writeHead(404).end()
      }
    })
    await new Promise(resolve => server.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => server.close())
    const url = `http://127.0.0.1:${server.address().port}`
    expect(await idsOf(url)).toEqual([1, 2, 3, 4, 5, 6])
    hint(table, '2')
    rmSync(`${table.folder}/metadata/v1.metadata.json`)
    expect(await idsOf(url)).toEqual([1, 2, 3, 4, 5, 6])
    expect(await idsOf(`${url}/metadata/v2.metadata.json`)).toEqual([1, 2])
  })

  test('a file outside the table needs allowedLocations', async () => {
    const [table, other] = [newTable([ID]), await appended(7)]
    const file = { ...(await table.file(IDS, withIds(1))), file_path: `file:${other.folder}/data/0.parquet` }
    await expect(openDataset(table.commit([file]))).rejects.toThrow(/outside the table/)
    expect(await idsOf(table.folder, { allowedLocations: [other.folder] })).toEqual([7])
  })

  test.each([
    [{ file_format: 'ORC' }, /data files of the format "ORC"/],
    [{ content: 1, file_format: 'avro' }, /delete files of the format "avro"/],
    [{ content: 3 }, /content type 3/],
    [{ key_metadata: Buffer.of(1) }, /encryption/],
    [{ file_path: `${LOCATION}/../../x.parquet` }, /outside the table/],
    [{ content: 2, equality_ids: [9] }, /field 9/],
  ])('the entry %j is refused', async (more, message) => {
    const table = newTable([ID])
    await expect(openDataset(table.commit([await table.file(IDS, withIds(1), more)]))).rejects.toThrow(message)
  })

  test.each([
    [{ 'format-version': 4 }, 'UNSUPPORTED'],
    [{ schemas: [{ 'schema-id': 0, fields: [column(1, 'id', 'vector[3]')] }] }, 'UNSUPPORTED'],
    [{ schemas: 7 }, 'CORRUPT_METADATA'],
    [{ snapshots: [] }, 'CORRUPT_METADATA'],
  ])('the metadata %j is refused', async (more, code) => {
    const table = await appended(1)
    Object.assign(table.metadata, more)
    await expect(openDataset(table.save())).rejects.toMatchObject({ code })
  })

  test('a manifest that ends between two blocks is refused', async () => {
    const table = newTable([ID])
    table.commit([await table.file(IDS, withIds(1)), await table.file(IDS, withIds(2))])
    const bytes = readFileSync(`${table.folder}/metadata/m1.avro`)
    writeFileSync(
      `${table.folder}/metadata/m1.avro`,
      bytes.subarray(0, bytes.lastIndexOf(Buffer.alloc(16, 1), -20) + 16),
    )
    await expect(openDataset(table.folder)).rejects.toThrow(/cut short/)
  })
})
