import { readFileSync } from 'node:fs'
import { dictionary, int8, int32, Table, tableFromArrays, tableFromIPC, tableToIPC, utf8 } from '@uwdata/flechette'
import { describe, expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import {
  compact,
  encodeParquet,
  openDataset,
  openParquet,
  readMetadata,
  readRows,
  readTable,
  writeDataset,
} from '../../ts/index.ts'
import { BACKENDS, buildFile, primitive, requiredPage, scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const keysOf = async file => (await readMetadata(file)).keyValue

describe('a pandas index that is a range', () => {
  const RAIN = [640, 410, 905, 520]
  const pandasOf = (name, start) => {
    const columns = [
      { name: 'rain', field_name: 'rain', pandas_type: 'float64', numpy_type: 'float64', metadata: null },
    ]
    return JSON.stringify({ index_columns: [{ kind: 'range', name, start, stop: start + 4, step: 1 }], columns })
  }
  const frame = (name = 'year', start = 2019) =>
    encodeParquet({ rain: RAIN }, { metadata: { pandas: pandasOf(name, start) }, rowGroupRows: 3 })
  const indexOf = async file => JSON.parse((await keysOf(file)).pandas).index_columns
  const yearsIn = async file => (await readRows(file, { int64: 'number' })).map(row => row.year)

  test('stays in the footer for consecutive rows', async () => {
    const copy = await encodeParquet(await readTable(await frame(), { offset: 1 }))
    expect(await indexOf(copy)).toMatchObject([{ start: 2020, stop: 2023 }])
    expect(await readRows(copy)).toEqual(RAIN.slice(1).map(rain => ({ rain })))
  })

  test.each([
    ['sorted', file => file.read(), { sortBy: ['rain'] }, [2020, 2022, 2019, 2021]],
    ['filtered', file => file.read({ filter: { rain: { $gt: 500 } } }), {}, [2019, 2021, 2022]],
    ['taken', file => file.take([3, 0, 3]), {}, [2022, 2019, 2022]],
    ['streamed', file => file.batches({ batchRows: 2 }), {}, [2019, 2020, 2021, 2022]],
  ])('becomes a column when rows are %s', async (_, read, options, years) => {
    const copy = await encodeParquet(await read(await openParquet(await frame())), options)
    expect([await indexOf(copy), await yearsIn(copy)]).toEqual([['year'], years])
  })

  test('is not moved to other rows by metadata that the user copies', async () => {
    const file = await frame()
    const copy = await encodeParquet(await readTable(file), { sortBy: ['rain'], metadata: await keysOf(file) })
    expect(await indexOf(copy)).toEqual(['year'])
  })

  test('needs no column if it is the unnamed 0, 1, 2', async () => {
    const copy = await encodeParquet(await readTable(await frame(null, 0)), { sortBy: ['rain'] })
    expect([await indexOf(copy), Object.keys((await readRows(copy))[0])]).toEqual([[], ['rain']])
  })

  test('is a column of CSV, with a note', async () => {
    const { notes } = await convert(await frame(), inScratch('years.csv'))
    expect(readFileSync(inScratch('years.csv'), 'utf8').split(/\r?\n/).slice(0, 2)).toEqual(['rain,year', '640,2019'])
    expect(notes).toEqual(['The pandas index is now the column "year".'])
  })

  test('is taken from a Feather file, as a range or as a column', async () => {
    const [range, column, copy] = ['range.feather', 'column.feather', 'copy.parquet'].map(name => inScratch(name))
    await convert(await encodeParquet({ rain: RAIN }), range, { metadata: { pandas: pandasOf('year', 2019) } })
    await convert(range, copy)
    expect(await indexOf(copy)).toMatchObject([{ name: 'year', start: 2019, stop: 2023 }])
    await convert(range, column)
    for (const source of [range, column]) {
      await convert(source, copy, { sortBy: ['rain'] })
      expect([await indexOf(copy), await yearsIn(copy)]).toEqual([['year'], [2020, 2022, 2019, 2021]])
    }
  })

  test('keeps its labels through compactions of files that have it either way', async () => {
    const root = inScratch('years')
    for (const start of [2000, 1990, 1980]) {
      await writeDataset(root, { rain: RAIN }, { metadata: { pandas: pandasOf('year', start) } })
      await compact(root)
    }
    const { files } = await openDataset(root)
    expect(files).toHaveLength(1)
    const labelled = (await readRows(files[0].path)).map(({ rain, year }) => `${year} ${rain}`).sort()
    expect(labelled).toEqual([1980, 1990, 2000].flatMap(start => RAIN.map((rain, row) => `${start + row} ${rain}`)))
  })
})

describe.each(BACKENDS)('categories on %s', backend => {
  const type = dictionary(utf8(), int8(), true)
  const source = () =>
    encodeParquet(
      tableFromArrays({ size: ['s', 'm', 'l', null, 'xl'], rank: [5, 4, 3, 2, 1] }, { types: { size: type } }),
    )
  const entriesOf = ({ dictionary: { offsets, values, length } }) =>
    Array.from({ length }, (_, entry) => Buffer.from(values.subarray(offsets[entry], offsets[entry + 1])).toString())

  test('are listed in their order in every row group, with bounds of the values alone', async () => {
    const table = await readTable(await source(), { filter: { size: { $ne: 'm' } }, backend })
    const copy = await encodeParquet(table, { sortBy: ['rank'], rowGroupRows: 1, backend, codec: 'gzip' })
    const column = (await readTable(copy, { backend })).column('size')
    expect([column.field.categorical, column.toArray()]).toEqual(['ordered', ['xl', null, 'l', 's']])
    expect(column.chunks.map(entriesOf)).toEqual(Array(4).fill(['s', 'm', 'l', 'xl']))
    expect((await readMetadata(copy)).rowGroups[2].columns[0].statistics).toMatchObject({ min: 'l', max: 'l' })
  })

  test('get wide indices, and are no Enum of Polars, once they outgrow what the first file said', async () => {
    const field = { name: 'size', nullable: true, type, metadata: new Map([['_PL_ENUM_VALUES2', '1;s2;é']]) }
    const stored = Buffer.from(tableToIPC(new Table({ fields: [field] }, []), { format: 'stream' })).toString('base64')
    const tableOf = async size => {
      const data = tableFromArrays({ size }, { types: { size: dictionary(utf8(), int32(), true) } })
      return readTable(await encodeParquet(data, { metadata: { 'ARROW:schema': stored } }))
    }
    const describedAs = async lists => {
      const copy = await encodeParquet(await Promise.all(lists.map(tableOf)), { backend })
      const [{ type, metadata }] = tableFromIPC(Buffer.from((await keysOf(copy))['ARROW:schema'], 'base64')).schema
        .fields
      return [type.indices.bitWidth, metadata?.size ?? 0]
    }
    expect(await describedAs([['s'], ['é']])).toEqual([8, 1])
    expect(await describedAs([['s'], ['m']])).toEqual([8, 0])
    expect(await describedAs([['s'], Array.from({ length: 200 }, (_, entry) => `m${entry}`)])).toEqual([32, 0])
  })

  test('are not called ordered when rows bring values without an order', async () => {
    const table = await readTable(await source())
    for (const data of [table.toRows(), [table, { size: 'xs', rank: 0 }]]) {
      const copy = await encodeParquet(data, { schema: table.schema, backend })
      expect((await readMetadata(copy)).schema.fields[0].categorical).toBe('unordered')
    }
  })
})

describe('INT96', () => {
  function int96(day, nanoseconds) {
    const value = Buffer.alloc(12)
    value.writeBigInt64LE(BigInt(nanoseconds))
    value.writeInt32LE(2_440_588 + day, 8)
    return value
  }
  const fileOf = (values, footer) =>
    buildFile(
      [primitive('REQUIRED', 'INT96', 'at')],
      values.map(value => ({ rowCount: 1, chunks: [{ pages: [requiredPage([value], 'INT96')] }] })),
      footer,
    )

  test.each([
    ['a wall clock', [int96(0, 1000), int96(2_932_896, 0)], {}, { unit: 'us', utc: false }],
    ['nanoseconds in a later row group', [int96(0, 0), int96(0, 1)], {}, { unit: 'ns', utc: false }],
    ['Hive', [int96(0, 0)], { 6: 'parquet-mr version 1.13.1' }, { unit: 'us', utc: true }],
  ])('of %s gets the type that holds it', async (name, values, footer, type) => {
    const [file, path] = [fileOf(values, footer), inScratch(`${name}.parquet`)]
    const timesIn = async source => (await readRows(source)).map(row => row.at.epochNanoseconds)
    await convert(file, path)
    for (const copy of [path, await encodeParquet(await readTable(file))]) {
      expect((await readMetadata(copy)).schema.fields).toMatchObject([{ type: 'timestamp', ...type }])
      expect(await timesIn(copy)).toEqual(await timesIn(file))
    }
    await convert(file, `${path}.avro`)
    await convert(`${path}.avro`, path)
    expect(await timesIn(path)).toEqual(await timesIn(file))
  })
})

test("Spark's marks of the old calendar are never written", async () => {
  const metadata = {
    'org.apache.spark.version': '2.4.8',
    'org.apache.spark.legacyDateTime': '',
    'org.apache.spark.timeZone': 'UTC',
  }
  const file = await encodeParquet([{ day: '1215-06-15' }], {
    schema: { fields: [{ name: 'day', type: 'date' }] },
    metadata,
  })
  expect(await keysOf(file)).toEqual({ 'org.apache.spark.version': '3.1.0' })
  expect((await readRows(file))[0].day.toISOString()).toContain('1215-06-15')
})

test("Spark's schema follows the columns that are written, and goes if one changes its type", async () => {
  const KEY = 'org.apache.spark.sql.parquet.row.metadata'
  const fields = ['a', 'b'].map(name => ({ name, type: 'double' }))
  const file = await encodeParquet([{ a: 1, b: 2 }], {
    metadata: { [KEY]: JSON.stringify({ type: 'struct', fields }), owner: 'me' },
  })
  const narrow = await keysOf(await encodeParquet(await readTable(file, { columns: ['b'] })))
  expect([JSON.parse(narrow[KEY]).fields, narrow.owner]).toEqual([[fields[1]], undefined])
  await convert(file, inScratch('retyped.parquet'), { schema: { fields: [{ name: 'a', type: 'int32' }] } })
  expect(await keysOf(inScratch('retyped.parquet'))).toEqual({ owner: 'me', 'org.apache.spark.version': '3.1.0' })
})

test.each([undefined, 2])('a table that was read in order, with the limit %s, keeps its metadata', async limit => {
  const pandas = JSON.stringify({
    index_columns: [{ kind: 'range', name: 'year', start: 2019, stop: 2022, step: 1 }],
    columns: [],
  })
  const bytes = await encodeParquet({ x: [2, 3, 1] }, { metadata: { pandas, PANDAS_ATTRS: '{}' }, rowGroupRows: 2 })
  const copy = await encodeParquet(await readTable(bytes, { orderBy: ['x'], limit }))
  const labelled = [
    { x: 1, year: 2021n },
    { x: 2, year: 2019n },
    { x: 3, year: 2020n },
  ]
  expect(await readRows(copy)).toEqual(labelled.slice(0, limit))
  const again = await readMetadata(await encodeParquet(await readTable(copy, { orderBy: ['year'], limit })))
  expect([JSON.parse(again.keyValue.pandas).index_columns, again.keyValue.PANDAS_ATTRS]).toEqual([['year'], '{}'])
})

test.each([undefined, 3])(
  'an ordered read of a dataset, with the limit %s, keeps the index of each file',
  async limit => {
    const indexed = (columns, index) =>
      encodeParquet(columns, { metadata: { pandas: JSON.stringify({ index_columns: [index], columns: [] }) } })
    const years = (start, stop, step) => ({ kind: 'range', name: 'year', start, stop, step })
    const ranged = [
      await indexed({ x: [4, 1] }, years(2019, 2021, 1)),
      await indexed({ x: [2, 5] }, years(1990, 2010, 10)),
    ]
    const stored = await indexed({ x: [3], year: [7n] }, 'year')
    for (const [files, labels] of [
      [ranged, [2020n, 1990n, 2019n, 2000n]],
      [
        [stored, ...ranged],
        [2020n, 1990n, 7n, 2019n, 2000n],
      ],
    ]) {
      const dataset = await openDataset(files)
      const options = { orderBy: ['x'], limit }
      for (const rows of [await dataset.read(options), dataset.batches({ ...options, batchRows: 2 })]) {
        const copy = await readRows(await encodeParquet(rows))
        expect(copy.map(row => row.year)).toEqual(labels.slice(0, limit))
      }
    }
  },
)
