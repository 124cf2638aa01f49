import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseNesting, randomColumn, requiredColumn, shred } from '../../support/columns.js'
import { expectResult, expectRoundTrip, forAll, seeded } from '../checks.js'
import { AWKWARD_LENGTHS, anyColumn, anyLayout, caseOf } from '../shapes.js'

export function levels(backend) {
  test('Name.Language.Country of the Dremel paper', () => {
    const [us, gb] = [Uint8Array.of(1), Uint8Array.of(2)]
    const rows = [[[[us], []], [], [[gb]]], [[]]]
    const column = { ...requiredColumn('BYTE_ARRAY', rows), nesting: parseNesting('**?') }
    expect(shred(column).map(level => `${level.repetition}${level.definition}`)).toEqual(['03', '22', '11', '13', '01'])
    return expectRoundTrip(backend, seeded(), column)
  })

  test.each([0, 0.02, 0.5, 0.98, 1])('a share of %d nulls at awkward lengths', async nullShare => {
    const random = seeded(nullShare * 100)
    for (const type of ['BOOLEAN', 'INT32', 'DOUBLE', 'INT96', 'BYTE_ARRAY']) {
      for (const rowCount of AWKWARD_LENGTHS) {
        const column = randomColumn(random, { type, nesting: '?', nullShare, rowCount })
        const layout = { maxPageLevels: random.pick([Infinity, 100]) }
        await expectRoundTrip(backend, random, column, layout, `${rowCount} rows of ${type}`)
      }
    }
  })

  test('any nesting', () =>
    forAll(400, { ...anyColumn, ...anyLayout }, (random, shape) => expectResult(backend, caseOf(random, shape))))

  test('rows that span many V1 pages', () => {
    const longRows = {
      nesting: fc.constantFrom('*', '?*?', '*?*'),
      rowCount: fc.nat(5),
      maxListLength: fc.constant(100),
      version: fc.constant(1),
      maxPageLevels: fc.constantFrom(7, 70),
    }
    return forAll(80, { ...anyColumn, ...anyLayout, ...longRows }, (random, shape) =>
      expectResult(backend, caseOf(random, shape)),
    )
  })

  test.each([3, 4, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 255])('levels up to %i', async depth => {
    const random = seeded(depth)
    for (const unit of ['?', '*', '?*']) {
      const nesting = unit.repeat(depth).slice(0, depth)
      const shape = { type: 'INT32', nesting, rowCount: 40, nullShare: 1 / depth, maxListLength: 1 }
      const column = randomColumn(random, shape)
      for (const row of column.rows) repeatOneList(random, row, nesting)
      await expectRoundTrip(backend, random, column, { maxPageLevels: 40, bitPackedShare: 0.3 }, `nesting ${unit}`)
    }
  })
}

/** Doubling every list of a deep row would never end. */
function repeatOneList(random, row, nesting) {
  const lists = []
  for (let field = row, depth = 0; depth < nesting.length && field.length > 0; field = field[0], depth++) {
    if (nesting[depth] === '*') lists.push(field)
  }
  const list = random.pick(lists)
  list?.push(list[0])
}
