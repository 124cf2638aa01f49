// A filtered read must equal the filter applied to a full read. The model compares JavaScript values and nothing else.
import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { openParquet, readRows } from '../../ts/index.ts'
import { copyTo } from '../support/duckdb.js'
import { BACKENDS, fixture, scratchFolder } from '../support/files.js'
import { notate, sortable } from '../support/notation.js'

const paged = fixture('paged-with-index.parquet')
const withBlooms = await copyTo(
  scratchFolder()('blooms.parquet'),
  `SELECT (row_number() OVER () - 1)::INTEGER AS "row", t.* EXCLUDE ("row", "nothing", list)
   FROM (SELECT p.* FROM '${paged}' p, range(8) ORDER BY hash(p.int8), p."row") t`,
  'ROW_GROUP_SIZE 2048',
)
const FILES = { 'a page index': paged, 'no index': fixture('paged-without-index.parquet'), 'Bloom filters': withBlooms }

const equals = (a, b) => a === b || Object.is(a, b)
const ordered = compare => (a, b) => a !== null && b !== null && compare(a, b)
const OPERATORS = {
  $eq: equals,
  $ne: (a, b) => !equals(a, b),
  $lt: ordered((a, b) => a < b),
  $lte: ordered((a, b) => a <= b),
  $gt: ordered((a, b) => a > b),
  $gte: ordered((a, b) => a >= b),
  $in: (a, list) => list.some(b => equals(a, b)),
  $nin: (a, list) => !list.some(b => equals(a, b)),
  $startsWith: ordered((a, b) => a.startsWith(b)),
}

const valueAt = (row, path) => path.split('.').reduce((value, name) => value?.[name] ?? null, row)

function compile(filter) {
  const parts = Object.entries(filter).map(([key, inner]) => {
    if (key === '$not')
      return (
        passes => row =>
          !passes(row)
      )(compile(inner))
    if (key === '$and' || key === '$or') {
      const tests = inner.map(compile)
      return row => tests[key === '$and' ? 'every' : 'some'](passes => passes(row))
    }
    const tests = Object.entries(inner).map(([name, operand]) => [
      OPERATORS[name],
      Array.isArray(operand) ? operand.map(sortable) : sortable(operand),
    ])
    return row => tests.every(([holds, operand]) => holds(sortable(valueAt(row, key)), operand))
  })
  return row => parts.every(passes => passes(row))
}

function comparisons(rows, path) {
  if (path === 'group' || path === 'list') return fc.constantFrom({ $eq: null }, { $ne: null })
  const operand = fc.oneof(
    { arbitrary: fc.nat(rows.length - 1).map(row => valueAt(rows[row], path)), weight: 9 },
    fc.constant(null),
  )
  const choices = Object.keys(OPERATORS).flatMap(name => {
    if (name !== '$startsWith')
      return [fc.record({ [name]: name.endsWith('in') ? fc.array(operand, { maxLength: 5 }) : operand })]
    const prefixes = operand
      .filter(value => value !== null)
      .map(value => (path === 'string' ? ([...value][0] ?? '') : value.slice(0, 1)))
    return path === 'string' || path === 'binary' ? [fc.record({ [name]: prefixes })] : []
  })
  return fc.array(fc.oneof(...choices), { minLength: 1, maxLength: 2 }).map(parts => Object.assign({}, ...parts))
}

function filtersOver(rows, paths) {
  const single = fc.oneof(...paths.map(path => comparisons(rows, path).map(inner => ({ [path]: inner }))))
  return fc.letrec(tie => ({
    filter: fc.oneof(
      { maxDepth: 3 },
      single,
      fc.tuple(single, tie('filter')).map(parts => Object.assign({}, ...parts)),
      fc.record({ $and: fc.array(tie('filter'), { maxLength: 3 }) }),
      fc.record({ $or: fc.array(tie('filter'), { maxLength: 3 }) }),
      fc.record({ $not: tie('filter') }),
    ),
  })).filter
}

describe.each(Object.entries(FILES))('with %s', async (_, path) => {
  const bytes = readFileSync(path)
  const rows = await readRows(bytes, { backend: 'ts' })
  const paths = [...Object.keys(rows[0]), 'group.inner']

  test.each(BACKENDS)('every type and operator, on %s', async backend => {
    const file = await openParquet(bytes, { backend, columns: ['row'] })
    for (const column of paths) {
      const check = async inner => {
        const found = (await file.read({ filter: { [column]: inner } })).column('row').toArray()
        expect(found.join()).toBe(
          rows
            .filter(compile({ [column]: inner }))
            .map(row => row.row)
            .join(),
        )
      }
      await fc.assert(fc.asyncProperty(comparisons(rows, column), check), {
        seed: 1 + BACKENDS.indexOf(backend),
        numRuns: 25,
      })
    }
  })

  test.each(BACKENDS)('any nesting, with an offset, a limit and nested columns, on %s', async backend => {
    const columns = ['row', 'string', 'group', 'list'].filter(name => name in rows[0])
    const file = await openParquet(bytes, { backend, columns })
    const check = async (filter, offset, limit) => {
      const expected = rows.filter(compile(filter)).slice(offset, offset + limit)
      const found = (await file.read({ filter, offset, limit })).toRows()
      expect(JSON.stringify(found)).toBe(
        JSON.stringify(expected.map(row => Object.fromEntries(columns.map(name => [name, row[name]])))),
      )
    }
    const limits = fc.oneof(fc.nat(300), fc.constant(Number.POSITIVE_INFINITY))
    await fc.assert(fc.asyncProperty(filtersOver(rows, paths), fc.constantFrom(0, 0, 7, 250), limits, check), {
      seed: 1 + BACKENDS.indexOf(backend),
      numRuns: 100,
    })
  })

  test.each(BACKENDS)('take gives rows in any order, with repeats, on %s', async backend => {
    const file = await openParquet(bytes, { backend })
    const check = async numbers => {
      expect(notate((await file.take(numbers)).toRows())).toEqual(notate(numbers.map(row => rows[row])))
    }
    await fc.assert(fc.asyncProperty(fc.array(fc.nat(rows.length - 1)), check), {
      seed: 1,
      numRuns: 15,
      examples: [[[5, 5, 0, 5]]],
    })
  })
})
