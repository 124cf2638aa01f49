import { isDeepStrictEqual } from 'node:util'
import { describe, expect, test } from 'vitest'
import { Decimal, openParquet, readRows, readTable, Timestamp } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const inScratch = scratchFolder()
const ROWS = 5000
const big = BigInt

/** For row `i`: what DuckDB computes, and what we must read. */
const COLUMNS = {
  flag: ['i % 3 = 0', i => i % 3 === 0],
  tiny: ['(i % 256 - 128)::TINYINT', i => (i % 256) - 128],
  utiny: ['(i % 256)::UTINYINT', i => i % 256],
  small: ['(i * 13 - 32768)::SMALLINT', i => i * 13 - 32768],
  usmall: ['(65535 - i)::USMALLINT', i => 65535 - i],
  int: ['(i * 1001 - 2147483648)::INTEGER', i => i * 1001 - 2 ** 31],
  uint: ['(4294967295 - i)::UINTEGER', i => 2 ** 32 - 1 - i],
  long: ['9223372036854775807 - i * i', i => 2n ** 63n - 1n - big(i * i)],
  ulong: ['(18446744073709551615 - i)::UBIGINT', i => 2n ** 64n - 1n - big(i)],
  float: ['(i / 8)::FLOAT', i => i / 8],
  double: ['i / 7', i => i / 7],
  cents: ['(i - 2500)::DECIMAL(6, 0) * 0.01', i => new Decimal(big(i - 2500), 2)],
  wide: [
    `('-' || i || '12345678901234567890.123')::DECIMAL(38, 3)`,
    i => new Decimal(-big(`${i}12345678901234567890123`), 3),
  ],
  unique: [`'é🙂' || i`, i => `é🙂${i}`],
  repeated: [`'word ' || i % 5`, i => `word ${i % 5}`],
  blob: [`('b' || i % 300)::BLOB`, i => new TextEncoder().encode(`b${i % 300}`)],
  day: [`DATE '1970-01-01' + (i - 2500)::INTEGER`, i => new Date((i - 2500) * 86_400_000)],
  moment: ['make_timestamp(i * 1000003 - 99)', i => new Timestamp(big(i * 1000003 - 99) * 1000n, 'us', false)],
  nanos: ['make_timestamp_ns(i * 7 - 99)', i => new Timestamp(big(i * 7 - 99), 'ns', false)],
  time: [`TIME '12:34:56' + to_microseconds(i)`, i => `12:34:56.${String(i).padStart(6, '0')}`],
  span: ['to_months(i::INTEGER) + to_days(2) + to_milliseconds(3)', i => ({ months: i, days: 2, milliseconds: 3 })],
  lists: ['[range(i % 3), NULL, [NULL, i]]', i => [times(i % 3, big), null, [null, big(i)]]],
  record: [`{'a': {'b': i::INTEGER}, 'c': [{'d': 'x' || i}, NULL]}`, i => ({ a: { b: i }, c: [{ d: `x${i}` }, null] })],
  map: [
    `MAP {i::INTEGER: ['v'], -1: NULL}`,
    i =>
      new Map([
        [i, ['v']],
        [-1, null],
      ]),
  ],
}

const entries = Object.entries(COLUMNS)
const select = `SELECT ${entries.map(([name, [sql]], k) => `CASE WHEN (i + ${k}) % 11 > 0 THEN ${sql} END AS "${name}"`)} FROM range(${ROWS}) t(i)`
const expected = times(ROWS, i =>
  Object.fromEntries(entries.map(([name, [, value]], k) => [name, (i + k) % 11 > 0 ? value(i) : null])),
)

const CODECS = ['uncompressed', 'snappy', 'zstd', 'gzip', 'brotli', 'lz4_raw']

describe.each(BACKENDS)('files that DuckDB writes, on %s', backend => {
  test.each(
    CODECS.flatMap(codec => [
      [codec, 'V1'],
      [codec, 'V2'],
    ]),
  )('every type, with %s and the encodings of %s', async (codec, version) => {
    const path = await copyTo(
      inScratch('types.parquet'),
      select,
      `COMPRESSION ${codec}, PARQUET_VERSION ${version}, ROW_GROUP_SIZE 2048`,
    )
    const rows = await readRows(path, { backend })
    expect(rows.length).toBe(ROWS)
    expect(rows.findIndex((row, i) => !isDeepStrictEqual(row, expected[i]))).toBe(-1)
    expect(await readRows(path, { backend, offset: 2040, limit: 20 })).toStrictEqual(expected.slice(2040, 2060))
  })

  test('a row group too large for one batch', async () => {
    const sql = `SELECT i, 'k' || i % 9 AS key, [i, -i] AS pair FROM range(1500000) t(i)`
    const file = await openParquet(await copyTo(inScratch('large.parquet'), sql, 'ROW_GROUP_SIZE 2000000'), { backend })
    let [row, batchCount] = [0, 0]
    for await (const batch of file.batches()) {
      expect(
        batch
          .column('i')
          .toTypedArray()
          .every((value, i) => value === big(row + i)),
      ).toBe(true)
      row += batch.numRows
      batchCount++
      expect(batch.column('key').get(batch.numRows - 1)).toBe(`k${(row - 1) % 9}`)
      expect(batch.column('pair').get(batch.numRows - 1)).toEqual([big(row - 1), big(1 - row)])
    }
    await file.close()
    expect([file.metadata.rowGroups.length, row]).toEqual([1, 1_500_000])
    expect(batchCount).toBeGreaterThan(1)
  })
})

test('infinite dates and timestamps keep their value', async () => {
  const path = await copyTo(
    inScratch('infinite.parquet'),
    `SELECT 'infinity'::DATE AS day, 'infinity'::TIMESTAMP AS moment`,
  )
  const [{ day, moment }] = await readRows(path, { timestamp: 'date' })
  expect(String(day)).toBe('+5881580-07-11T00:00:00.000Z')
  expect(String(moment)).toBe('+294247-01-10T04:00:54.775807')
  expect(() => day.toDate()).toThrow(/beyond the range of Date/)
})

test('options for plainer values', async () => {
  const sql = `SELECT 9007199254740991 AS safe, 9007199254740993 AS unsafe, 19.99 AS price, TIMESTAMP '1969-12-31 23:59:59.9999' AS moment, 'hé'::VARCHAR AS text, encode('hé') AS blob`
  const path = await copyTo(inScratch('plain.parquet'), sql)
  const options = { int64: 'number', decimal: 'number', timestamp: 'date', binary: 'string', string: 'bytes' }
  const table = await readTable(path, options)
  const values = ['safe', 'price', 'moment', 'text', 'blob'].map(name => table.column(name).get(0))
  expect(values).toEqual([Number.MAX_SAFE_INTEGER, 19.99, new Date(-1), Uint8Array.of(104, 195, 169), 'hé'])
  await expect(readRows(path, options)).rejects.toMatchObject({ code: 'OUT_OF_RANGE', column: 'unsafe', source: path })
})
