import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parquetReadObjects } from '../../ts/compat/hyparquet/index.ts'
import { openDataset, openParquet, readMetadata, readRows, readTable, writeParquet } from '../../ts/index.ts'
import {
  BACKENDS,
  buildFile,
  failureOf,
  fixture,
  int32,
  primitive,
  requiredPage,
  scratchFolder,
} from '../support/files.js'
import { times } from '../support/random.js'

const path = scratchFolder()
const INT96 = fixture('spark-calendar/int96.parquet')
const MICROS = fixture('spark-calendar/micros.parquet')

const dayOf = id => `${String(1 + 7 * id).padStart(4, '0')}-06-15`
const timeOf = id => (id % 10 === 9 ? null : `${dayOf(id)}T09:30:00.123456`)
const showDay = day => day.toISOString().replace(/T.*/, '')
const showTime = at => at && String(at).slice(0, 26)
const show = ({ id, day, at, times }) => [id, showDay(day), showTime(at), times.map(showTime)]
/** What Spark was given. */
const GIVEN = times(300, id => [id, dayOf(id), timeOf(id), [timeOf(id), null]])

const idsOf = async (source, filter, options) =>
  (await readRows(source, { filter, columns: ['id'], ...options })).map(({ id }) => id)

describe.each(BACKENDS)('files by Spark, on %s', backend => {
  describe.each([
    ['INT96', INT96],
    ['microseconds', MICROS],
  ])('with %s', (_, file) => {
    test('have the values that Spark was given, however often they are read', async () => {
      const bytes = readFileSync(file)
      for (const source of [file, bytes, bytes]) expect((await readRows(source, { backend })).map(show)).toEqual(GIVEN)
    })

    test('give them to take', async () => {
      const opened = await openParquet(readFileSync(file), { backend })
      expect((await opened.take([299, 3, 170])).toRows().map(show)).toEqual([GIVEN[299], GIVEN[3], GIVEN[170]])
    })

    test('are filtered by their elements, and by long lists', async () => {
      const ids = [0, 14, 173, 226, 270]
      const $in = ids.map(id => `${timeOf(id)}Z`)
      expect(await idsOf(file, { times: { $some: { $in } } }, { backend })).toEqual(ids)
      expect(await idsOf(file, { day: { $in: times(1100, n => dayOf(ids[n % 5])) } }, { backend })).toEqual(ids)
    })

    test.each([0, 14, 173, 225, 226, 268, 270, 272])('are filtered by the values of row %i', async id => {
      const withTime = ids => ids.filter(other => timeOf(other))
      const before = times(id, other => other)
      expect(await idsOf(file, { day: dayOf(id) }, { backend })).toEqual([id])
      expect(await idsOf(file, { at: `${timeOf(id)}Z` }, { backend })).toEqual([id])
      expect(await idsOf(file, { day: { $lt: dayOf(id) } }, { backend })).toEqual(before)
      expect(await idsOf(file, { at: { $lte: `${timeOf(id)}Z` } }, { backend })).toEqual(withTime([...before, id]))
    })
  })
})

describe('a file in the hybrid calendar', () => {
  test.each([
    [{ day: dayOf(199) }, ['statistics', undefined, 'statistics']],
    [{ day: '1212-06-08' }, ['statistics', 'bloomFilter', 'statistics']],
    [{ at: '1212-06-15T09:30:00Z' }, ['statistics', 'bloomFilter', 'statistics']],
    [{ era: '1000-01-06' }, ['dictionary', 'dictionary', 'dictionary']],
    [{ era: '1400-01-01' }, [undefined, undefined, undefined]],
  ])('skips row groups for %o', async (filter, rules) => {
    const { rowGroups } = await (await openParquet(readFileSync(MICROS))).explain({ filter })
    expect(rowGroups.map(({ skippedBy }) => skippedBy)).toEqual(rules)
  })

  test('skips pages', async () => {
    const { numRows, stats } = await readTable(MICROS, { filter: { day: dayOf(174) }, columns: ['day'] })
    expect([numRows, stats.pagesRead, stats.pagesSkipped]).toEqual([1, 1, 3])
  })

  test('has rebased statistics', async () => {
    const [, day, at] = (await readMetadata(MICROS)).rowGroups[1].columns.map(({ statistics }) => statistics)
    expect([day.min, day.max].map(showDay)).toEqual([dayOf(100), dayOf(199)])
    expect([at.min, at.max].map(showTime)).toEqual([timeOf(100), timeOf(198)])
  })

  test('is rebased for hyparquet programs', async () => {
    const file = new Uint8Array(readFileSync(MICROS)).buffer
    const rows = await parquetReadObjects({ file, columns: ['day'] })
    expect(rows.map(({ day }) => showDay(day))).toEqual(times(300, dayOf))
  })

  test('shares a dataset with files in the other calendar', async () => {
    await writeParquet(path('gregorian.parquet'), await readTable(MICROS))
    const dataset = await openDataset([MICROS, path('gregorian.parquet'), INT96])
    const table = await dataset.read({ filter: { day: dayOf(173), at: `${timeOf(173)}Z` } })
    expect(table.toRows().map(show)).toEqual([GIVEN[173], GIVEN[173], GIVEN[173]])
  })

  test('still has its values after version 0.1.0 compacted it', async () => {
    const rows = await readRows(fixture('spark-calendar/int96-compacted-by-0.1.0.parquet'))
    expect(rows.map(show)).toEqual([...GIVEN, ...GIVEN])
  })
})

const int64 = value => new Uint8Array(BigInt64Array.of(value).buffer)
const OLD_WRITER = 'parquet-mr version 1.8.3 (build aef7230)'

/** `stored` are ISO times, whose counts since 1970 go into the file as they are. */
function fileOf(stored, marks, createdBy = OLD_WRITER) {
  const millis = stored.map(text => Date.parse(text))
  const days = millis.map(count => Math.floor(count / 86_400_000))
  const ticks = millis.map(count => int64(BigInt(count)))
  const fields = [
    primitive('REQUIRED', 'INT32', 'id'),
    primitive('REQUIRED', 'INT32', 'day', { 6: 6 }),
    primitive('REQUIRED', 'INT64', 'at', { 6: 9 }),
  ]
  const chunks = [
    { pages: [requiredPage([...stored.keys()])] },
    { pages: [requiredPage(days)], meta: { 12: { 1: int32(days.at(-1)), 2: int32(days[0]) } } },
    { pages: [requiredPage(ticks, 'INT64')], meta: { 12: { 1: ticks.at(-1), 2: ticks[0] } } },
  ]
  const keyValues = Object.entries(marks).map(([key, value]) => ({ 1: `org.apache.spark.${key}`, 2: value }))
  return buildFile(fields, [{ rowCount: stored.length, chunks }], { 5: keyValues, 6: createdBy })
}

describe('the marks in the footer', () => {
  const SCHEMA = { 'sql.parquet.row.metadata': '{}' }
  test.each([
    [{ version: '2.4.8' }, OLD_WRITER, '1215-06-15'],
    [{ version: '3.0.0' }, OLD_WRITER, '1215-06-22'],
    [{ version: '3.5.1', legacyDateTime: '' }, OLD_WRITER, '1215-06-15'],
    [{ version: '3.5.1', legacyINT96: '' }, OLD_WRITER, '1215-06-22'],
    [SCHEMA, 'parquet-mr', '1215-06-15'],
    [SCHEMA, 'parquet-mr version 1.10.0 (build 031a665)', '1215-06-15'],
    [SCHEMA, 'parquet-mr version 1.12.2 (build 77e30c8)', '1215-06-22'],
    [SCHEMA, 'marquetry version 0.1.0', '1215-06-22'],
    [{ other: '' }, OLD_WRITER, '1215-06-22'],
  ])('%o by %s give %s', async (marks, createdBy, day) => {
    const [row] = await readRows(fileOf(['1215-06-22'], marks, createdBy), { columns: ['day'] })
    expect(showDay(row.day)).toBe(day)
  })
})

test('a leap day that only the Julian calendar has joins 1 March', async () => {
  const stored = ['1500-03-09T18:00Z', '1500-03-10T18:00Z', '1500-03-11T06:00Z', '1500-03-12T06:00Z']
  const file = fileOf(stored, { version: '3.5.1', legacyDateTime: '', timeZone: 'UTC' })
  const days = (await readRows(file)).map(({ day }) => showDay(day))
  expect(days).toEqual(['1500-02-28', '1500-03-01', '1500-03-01', '1500-03-02'])
  expect(await idsOf(file, { day: '1500-03-01' })).toEqual([1, 2])
  expect(await idsOf(file, { at: { $lt: '1500-03-01T12:00:00Z' } })).toEqual([0, 2])
})

describe.each([
  ['no zone', { version: '2.4.8' }, /Julian calendar.*does not name/],
  ['an unknown zone', { version: '3.5.1', legacyDateTime: '', timeZone: 'Mars/Olympus' }, /calendar.*"Mars\/Olympus"/],
])('a file with %s', (_, marks, message) => {
  const stored = ['1215-06-22T09:30Z', '1899-12-31T23:59:59.999Z', '1900-01-01T00:00Z', '2021-03-04T05:06Z']
  const file = fileOf(stored, marks)

  test.each([
    {},
    { filter: { at: '1215-06-15T09:30:00Z' }, columns: ['id'] },
    { filter: { at: { $ne: '1215-06-16T00:00:00Z' } }, columns: ['id'] },
    { filter: { at: { $gte: '1900-01-01T00:00:00Z' } }, columns: ['id'] },
  ])('refuses an old timestamp that matters to %o', async options => {
    const error = await failureOf(() => readRows(file, options))
    expect(error).toMatchObject({ code: 'UNSUPPORTED', column: 'at', rowGroup: 0 })
    expect(error.message).toMatch(message)
  })

  test('gives its modern rows', async () => {
    expect((await readRows(file, { offset: 2 })).map(({ at }) => +at)).toEqual(stored.slice(2).map(Date.parse))
    expect((await readRows(file, { filter: { at: { $gte: '1901-01-01' } } })).map(({ id }) => id)).toEqual([3])
  })

  test('answers filters that no zone would change', async () => {
    expect(await idsOf(file, { at: { $lt: '1500-01-01' } })).toEqual([0])
    expect(await idsOf(file, { at: { $ne: null } })).toEqual([0, 1, 2, 3])
  })

  test('states only the bounds that are known', async () => {
    const [, day, at] = (await readMetadata(file)).rowGroups[0].columns.map(({ statistics }) => statistics)
    expect([showDay(day.min), at.min, +at.max]).toEqual(['1215-06-15', undefined, Date.parse(stored[3])])
  })

  test('is read in UTC if version 0.1.0 rewrote it', async () => {
    const [{ at }] = await readRows(fileOf(stored, marks, 'marquetry version 0.1.0'))
    expect(+at).toBe(Date.parse('1215-06-15T09:30Z'))
  })
})
