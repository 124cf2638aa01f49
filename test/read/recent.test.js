// Recent additions to the format, and those still to come.
import { describe, expect, test } from 'vitest'
import { readRows, readTable } from '../../ts/index.ts'
import { concat } from '../support/byte-writer.js'
import { BACKENDS, buildFile, failureOf, int32, primitive, requiredPage } from '../support/files.js'

const double = value => new Uint8Array(Float64Array.of(value).buffer)
const int96 = epochDay => concat([new Uint8Array(8), int32(2440588 + epochDay)])
const [TYPE_ORDER, TOTAL_ORDER, INT96_ORDER] = [{ 1: {} }, { 2: {} }, { 3: {} }]

/** A row group is its values in order, and its count of NaN. */
function fileOf(type, order, rowGroups) {
  const groups = rowGroups.map(([values, nanCount]) => ({
    rowCount: values.length,
    chunks: [{ pages: [requiredPage(values, type)], meta: { 12: { 5: values.at(-1), 6: values[0], 9: nanCount } } }],
  }))
  return buildFile([primitive('REQUIRED', type, 'x')], groups, { 6: 'sound version 1.0', 7: [order] })
}

describe.each(BACKENDS)('on %s', backend => {
  const rowsAndSkips = async (file, x) => {
    const { numRows, stats } = await readTable(file, { backend, filter: { x } })
    return [numRows, stats.rowGroupsSkipped]
  }

  test('IEEE total order and nan_count skip row groups, and hide no NaN or zero', async () => {
    const file = fileOf('DOUBLE', TOTAL_ORDER, [
      [[-1, -0].map(double), 0n],
      [[1, Number.NaN, 2].map(double), 1n],
      [[double(Number.NaN)], 1n],
    ])
    expect(await rowsAndSkips(file, Number.NaN)).toEqual([2, 1])
    expect(await rowsAndSkips(file, 0)).toEqual([1, 1])
    expect(await rowsAndSkips(file, { $gt: 1 })).toEqual([1, 1])
  })

  test('INT96 bounds count only in their own order', async () => {
    const rowGroups = [[[-5, 1].map(int96)], [[300, 400].map(int96)]]
    const after = { $gt: '1970-06-01T00:00:00' }
    expect(await rowsAndSkips(fileOf('INT96', INT96_ORDER, rowGroups), after)).toEqual([2, 1])
    expect(await rowsAndSkips(fileOf('INT96', TYPE_ORDER, rowGroups), after)).toEqual([2, 0])
  })

  test.each([
    ['encoding', { pages: [{ ...requiredPage([1]), encoding: 77 }] }],
    ['codec', { pages: [requiredPage([1])], codec: 77 }],
  ])('an unknown %s is an error for its column alone', async (_, chunk) => {
    const fields = ['known', 'unknown'].map(name => primitive('REQUIRED', 'INT32', name))
    const file = buildFile(fields, [{ rowCount: 1, chunks: [{ pages: [requiredPage([7])] }, chunk] }])
    expect(await failureOf(() => readRows(file, { backend }))).toMatchObject({ code: 'UNSUPPORTED', column: 'unknown' })
    expect(await readRows(file, { backend, columns: ['known'] })).toEqual([{ known: 7 }])
  })
})
