import { readdirSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import * as theirs from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import * as theirWriter from 'hyparquet-writer'
import { describe, expect, test } from 'vitest'
import * as ours from '../../ts/compat/hyparquet/index.ts'
import { fixture, scratchFolder } from '../support/files.js'
import { expectSameMetadata, expectSameValues, load } from './hyparquet-compare.js'

const scratch = scratchFolder()
const columnData = [
  { name: 'a', data: [3, null, 1, 2, 0] },
  { name: 'b', data: [1n, 2n, 3n, 4n, 5n] },
  { name: 's', data: ['x', 'y', null, '1', 'é'] },
  { name: 'd', data: [1, 2, 3, 4, 5].map(time => new Date(time)) },
  { name: 'o', data: [{ k: 1 }, { k: 2 }, [1], null, { k: 1 }] },
  { name: 'f', data: Float32Array.of(0.1, 1, 2, Number.NaN, 4) },
]
const file = theirWriter.parquetWriteBuffer({ columnData, rowGroupSize: 3 })
const ring = [
  [0, 0],
  [1, 0],
  [0, 1],
  [0, 0],
]
const shapes = [
  { type: 'Point', coordinates: [1, 2, 3] },
  { type: 'GeometryCollection', geometries: [{ type: 'MultiPolygon', coordinates: [[ring]] }] },
  null,
]

async function expectSame(use) {
  expect(await use(ours)).toEqual(await use(theirs))
}

test('has every export', () => expect(Object.keys(ours)).toEqual(expect.arrayContaining(Object.keys(theirs))))

describe.each(readdirSync(fixture('.')).filter(name => name.endsWith('.parquet')))('%s', name => {
  test('values', () => expectSameValues(fixture(name)))
  test('metadata', () => expectSameMetadata(fixture(name)))
})

describe('filters', () => {
  test.each([
    { a: { $lt: 2 } },
    { a: { $gte: 0, $ne: 2 } },
    { a: 1 },
    { a: null },
    { a: { $nin: [1] } },
    { a: { $not: { $lt: 2 } } },
    { a: { $in: [] } },
    { b: { $eq: 2 } },
    { b: { $in: [2, 5n] } },
    { b: { $gt: 3 } },
    { s: { $eq: 1 } },
    { s: { $gt: 'x' } },
    { f: { $eq: 0.1 } },
    { d: { $in: [new Date(2)] } },
    { d: { $gt: new Date(3) } },
    { o: { $eq: { k: 1 } } },
    { o: { $in: [1] } },
    { 'o.k': { $eq: 1 } },
    { $nor: [{ a: { $eq: 1 } }] },
    { $or: [] },
    { $or: [{ a: { $eq: 1 } }, { s: { $ne: 'x' } }] },
    { $and: [{ a: { $gt: 0 } }, { b: { $lt: 4n } }] },
  ])('%o', async filter => {
    for (const more of [{}, { filterStrict: false }, { rowStart: 1, rowEnd: 4 }]) {
      const options = { file, filter, columns: ['b'], ...more }
      await expectSame(library => library.parquetReadObjects(options))
      await expectSame(library => library.parquetQuery(options))
    }
  })

  test('a misspelt operator is an error', () =>
    expect(ours.parquetReadObjects({ file, filter: { a: { $gtt: 1 } } })).rejects.toThrow(/\$gtt/))
})

test.each([
  { filter: { b: { $gt: 1 } } },
  { orderBy: 'a', rowStart: 1, rowEnd: 4 },
  { orderBy: 'a', filter: { b: { $gt: 2 } } },
])('order and positions with %o', options =>
  expectSame(async ({ parquetQuery, rowIndex }) =>
    (await parquetQuery({ file, includeRowIndex: true, ...options })).map(row => [row.s, row[rowIndex]]),
  ),
)

test.each([
  [file, ['s', 'a']],
  [load(fixture('v2-pages-nulls-at-every-nesting-level.parquet')), undefined],
])('callbacks %#', (file, columns) =>
  expectSame(async ({ parquetRead }) => {
    const seen = {}
    const note = ({ columnName, pathInSchema, columnData, rowStart }) => {
      const key = columnName ?? `page ${pathInSchema}`
      seen[key] ??= []
      for (const [index, value] of [...columnData].entries()) seen[key][rowStart + index] = value
    }
    await parquetRead({
      file,
      columns,
      compressors,
      onChunk: note,
      onPage: note,
      onComplete: rows => Object.assign(seen, { rows }),
    })
    return seen
  }),
)

test('scans', () =>
  expectSame(async ({ parquetScan }) => {
    const { ranges, readColumn } = await parquetScan({ file, pruningFilter: { b: { $gt: 4n } } })
    return [ranges, await readColumn({ column: 's', ...ranges[0] })]
  }))

test('parsers, and metadata that is passed in', () =>
  expectSame(async library => {
    const parsers = { timestampFromMilliseconds: String, stringFromBytes: bytes => bytes?.length ?? null }
    const metadata = await library.parquetMetadataAsync(file, { parsers, initialFetchSize: 20 })
    return [metadata, await library.parquetReadObjects({ file, metadata, parsers })]
  }))

test('page indexes', () =>
  expectSame(library => {
    const paged = load(fixture('paged-with-index.parquet'))
    const { row_groups, schema } = library.parquetMetadata(paged)
    const [chunk] = row_groups[0].columns
    const at = offset => ({ view: new DataView(paged), offset: Number(offset) })
    return [
      library.readColumnIndex(at(chunk.column_index_offset), schema[1]),
      library.readOffsetIndex(at(chunk.offset_index_offset)),
    ]
  }))

test('the bounds of a boolean page of nulls', () =>
  expectSame(library => {
    // One page: null, with empty bounds, unordered.
    const index = Uint8Array.of(0x19, 0x11, 1, 0x19, 0x18, 0, 0x19, 0x18, 0, 0x15, 0, 0)
    return library.readColumnIndex({ view: new DataView(index.buffer), offset: 0 }, { name: 'b', type: 'BOOLEAN' })
  }))

test('null for a row number', () =>
  expectSame(async library => [
    await library.parquetReadObjects({ file, rowStart: null, rowEnd: 2 }),
    await library.parquetQuery({ file, filter: { b: { $gt: 1n } }, rowStart: null, rowEnd: null }),
  ]))

test.each([undefined, true])('variants with shredding %s', shredding => {
  const data = [{ a: 1, b: -2n, c: new Date(1), d: [1.5, null, 'x'.repeat(70)] }, { a: 'other', e: { f: true } }, null]
  const file = theirWriter.parquetWriteBuffer({ columnData: [{ name: 'v', type: 'VARIANT', data, shredding }] })
  return expectSame(library => library.parquetReadObjects({ file }))
})

test.each([true, false])('geoparquet: %s', geoparquet => {
  const file = theirWriter.parquetWriteBuffer({
    columnData: [{ name: 'g', data: shapes.map(shape => shape && theirWriter.geojsonToWkb(shape)) }],
    kvMetadata: [
      { key: 'geo', value: '{"columns":{"g":{"encoding":"WKB","crs":{"id":{"authority":"EPSG","code":4326}}}}}' },
    ],
  })
  return expectSame(async library => [
    library.parquetMetadata(file, { geoparquet }).schema,
    await library.parquetReadObjects({ file, geoparquet, utf8: false }),
  ])
})

test.each(['ranges', 'no HEAD', 'no ranges'])('a server with %s', manner => {
  const fetch = async (_, { method, headers }) => {
    if (method === 'HEAD')
      return new Response(
        null,
        manner === 'no HEAD' ? { status: 403 } : { headers: { 'Content-Length': file.byteLength } },
      )
    if (manner === 'no ranges') return new Response(file)
    const [start, last = file.byteLength - 1] = headers.get('Range').match(/\d+/g).map(Number)
    return new Response(file.slice(start, last + 1), {
      status: 206,
      headers: { 'Content-Range': `bytes ${start}-${last}/${file.byteLength}` },
    })
  }
  return expectSame(async library =>
    library.parquetReadObjects({
      file: library.cachedAsyncBuffer(await library.asyncBufferFromUrl({ url: 'mock', fetch }), { minSize: 0 }),
    }),
  )
})

test('utilities', () =>
  expectSame(async library => {
    const output = new Uint8Array(2)
    library.snappyUncompress(Uint8Array.of(2, 4, 7, 8), output)
    const rows = await library.parquetReadObjects({ file: library.asyncBufferFromBlob(new Blob([file])) })
    return [output, library.toJson([rows, output, { a: undefined }, -0]), library.flatten([output, [1]])]
  }))

describe('writing', () => {
  const schema = [
    { name: 'root', num_children: 3 },
    { name: 'day', type: 'INT32', converted_type: 'DATE' },
    { name: 'price', type: 'INT64', converted_type: 'DECIMAL', scale: 2, precision: 10, repetition_type: 'REQUIRED' },
    { name: 'tags', converted_type: 'LIST', num_children: 1, repetition_type: 'OPTIONAL' },
    { name: 'list', num_children: 1, repetition_type: 'REPEATED' },
    { name: 'element', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' },
  ]
  const withPrices = data => [
    { name: 'day', data: [new Date(0), new Date(864e5)] },
    { name: 'price', data },
    { name: 'tags', data: [['a', null], null] },
  ]

  test.each([
    { columnData, rowGroupSize: [1, 3], kvMetadata: [{ key: 'k', value: 'v' }] },
    { columnData, codec: 'GZIP', compressors: { GZIP: gzipSync } },
    {
      columnData: [
        { name: 'g', type: 'GEOMETRY', data: shapes },
        { name: 't', type: 'TIMESTAMP', data: [5, null, new Date(7)] },
      ],
    },
    { columnData: [{ name: 'n', data: Array.from({ length: 3000 }, (_, i) => i % 7), bloomFilter: true }] },
    { columnData: withPrices([1.5, 250n]), schema },
  ])('reads back as hyparquet-writer does %#', async options => {
    const [actual, expected] = await Promise.all(
      [ours, theirWriter].map(async writer => {
        const file = writer.parquetWriteBuffer(options)
        const { row_groups, key_value_metadata, schema } = theirs.parquetMetadata(file)
        return [
          row_groups.map(group => group.num_rows),
          key_value_metadata,
          schema.map(element => element.type),
          await theirs.parquetReadObjects({ file, compressors }),
        ]
      }),
    )
    expect(actual).toEqual(expected)
  })

  test('a file is complete on return, and keeps 19.99', async () => {
    const filename = scratch('prices.parquet')
    ours.parquetWriteFile({ filename, schema, columnData: withPrices([19.99, 0.1 + 0.2]) })
    expect(ours.parquetMetadata(load(filename)).num_rows).toBe(2n)
    const rows = await ours.parquetReadObjects({ file: await ours.asyncBufferFromFile(filename) })
    expect(rows.map(row => row.price)).toEqual([19.99, 0.3])
  })

  test('a value that does not fit is named', () => {
    expect(() => ours.parquetWriteBuffer({ columnData: [{ name: 'n', type: 'INT32', data: [1, 'x'] }] })).toThrow(
      expect.objectContaining({ column: 'n', row: 1 }),
    )
  })
})
