import { beforeAll, describe, expect, test } from 'vitest'
import { Decimal, readMetadata, writeParquet } from '../../ts/index.ts'
import { query } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const ROW_GROUP_ROWS = 200
const LONG = 'x'.repeat(300)

const decimal = (precision, size) => ({
  field: { type: 'decimal', precision, scale: 2 },
  sqlType: `DECIMAL(${precision}, 2)`,
  values: [-size, -257n, -1n, 0n, 128n, size].map(unscaled => new Decimal(unscaled, 2)),
  absent: '0.07',
})

const float = (type, sqlType) => ({
  field: { type },
  sqlType,
  values: [Number.NEGATIVE_INFINITY, -1.5, -0, 2.5, Number.NaN, 0, 8, Number.POSITIVE_INFINITY],
  absent: 1.25,
})

const text = values => ({ field: { type: 'string' }, sqlType: 'VARCHAR', values, absent: 'b' })

/** Values that a wrong order, a careless truncation or a wrong hash would hide. */
const COLUMNS = {
  int8: { field: { type: 'int8' }, sqlType: 'TINYINT', values: [-128, -1, 0, 1, 127], absent: 7 },
  int64: { field: { type: 'int64' }, sqlType: 'BIGINT', values: [-(2n ** 63n), -1n, 0n, 2n ** 63n - 1n], absent: 7 },
  uint32: { field: { type: 'uint32' }, sqlType: 'UINTEGER', values: [0, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1], absent: 7 },
  uint64: { field: { type: 'uint64' }, sqlType: 'UBIGINT', values: [0n, 1n, 2n ** 63n, 2n ** 64n - 1n], absent: 7 },
  float: float('float', 'FLOAT'),
  double: float('double', 'DOUBLE'),
  decimal9: decimal(9, 10n ** 9n - 1n),
  decimal18: decimal(18, 10n ** 18n - 1n),
  decimal38: decimal(38, 10n ** 38n - 1n),
  astral: text(['', 'a', 'é', '\uffff', '😀', '\u{10ffff}']),
  long: text([`${LONG}a`, `${LONG}b`, `a${'é'.repeat(200)}`, `a${'😀'.repeat(100)}`]),
  highest: text(['a', 'c', '\u{10ffff}'.repeat(100)]),
}
const names = Object.keys(COLUMNS)
/** A chunk has no bounds if it holds NaN, or text with no short text above it. */
const PARTLY_UNBOUNDED = ['float', 'double', 'highest']

/** Each row group has a run of one value, a run of nulls and a run of the next value. */
const rows = times(10 * ROW_GROUP_ROWS, id => {
  const [group, place] = [Math.floor(id / ROW_GROUP_ROWS), (id % ROW_GROUP_ROWS) / ROW_GROUP_ROWS]
  const valueIn = values => (place >= 0.3 && place < 0.7 ? null : values[(group + Math.round(place)) % values.length])
  return { id, ...Object.fromEntries(names.map(name => [name, valueIn(COLUMNS[name].values)])) }
})

const fields = [
  { name: 'id', type: 'int32', nullable: false },
  ...names.map(name => ({ name, nullable: true, ...COLUMNS[name].field })),
]

const literal = (name, value) => `'${Object.is(value, -0) ? '-0.0' : value}'::${COLUMNS[name].sqlType}`

const scratch = scratchFolder()

describe.each(BACKENDS.flatMap(backend => ['plain', 'dictionary'].map(encoding => [backend, encoding])))(
  'DuckDB on what %s writes as %s',
  (backend, encoding) => {
    const path = scratch(`${backend}-${encoding}.parquet`)
    const scanned = `${backend}_${encoding}`

    beforeAll(async () => {
      const layout = { rowGroupRows: ROW_GROUP_ROWS, pageBytes: 128, encodings: [encoding], bloomFilters: names }
      await writeParquet(path, rows, { schema: { fields }, backend, ...layout })
      await query(`CREATE TABLE ${scanned} AS FROM '${path}'`)
    })

    test('every chunk has statistics, indexes and a Bloom filter to go by', async () => {
      const chunks = (await readMetadata(path)).rowGroups.flatMap(group => group.columns.slice(1))
      expect(chunks).toHaveLength(10 * names.length)
      for (const {
        path: [name],
        statistics,
        hasPageIndex,
        hasBloomFilter,
      } of chunks) {
        expect(hasBloomFilter, name).toBe(true)
        if (PARTLY_UNBOUNDED.includes(name)) continue
        expect({ hasPageIndex, hasMinimum: 'min' in statistics }, name).toEqual({
          hasPageIndex: true,
          hasMinimum: true,
        })
      }
    })

    test.each(names)('filters on %s find the rows of a scan', async name => {
      const { values, absent } = COLUMNS[name]
      const comparisons = [...values, absent].flatMap(value =>
        ['=', '<', '>='].map(operator => `${operator} ${literal(name, value)}`),
      )
      const conditions = ['IS NULL', 'IS NOT NULL', ...comparisons].map(condition => `"${name}" ${condition}`)
      const lists = conditions.map((condition, i) => `list(id ORDER BY id) FILTER (${condition}) AS c${i}`)
      const [expected] = await query(`SELECT ${lists.join(', ')} FROM ${scanned}`)
      expect(expected.c2).not.toBeNull()
      for (const [i, condition] of conditions.entries()) {
        const [{ ids }] = await query(`SELECT list(id ORDER BY id) AS ids FROM '${path}' WHERE ${condition}`)
        expect(String(ids), condition).toBe(String(expected[`c${i}`]))
      }
    })

    // DuckDB consults no Bloom filter of a decimal.
    test.each(names.filter(name => !name.startsWith('decimal')))(
      'the Bloom filters of %s exclude row groups',
      async name => {
        const { values, absent } = COLUMNS[name]
        for (const value of [absent, values[1], values.at(-1)]) {
          const probe = `parquet_bloom_probe('${path}', '${name}', ${literal(name, value)})`
          const kept = await query(`SELECT row_group_id::INT AS id FROM ${probe} WHERE NOT bloom_filter_excludes`)
          const holding = new Set(
            rows.filter(row => row[name] === value).map(row => Math.floor(row.id / ROW_GROUP_ROWS)),
          )
          expect(new Set(kept.map(({ id }) => id)), String(value)).toEqual(holding)
        }
      },
    )
  },
)
