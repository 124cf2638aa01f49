import { expect, test } from 'vitest'
import { Encoding } from '../../../ts/format/enums.ts'
import { randomColumn } from '../../support/columns.js'
import { encodeIndices } from '../../support/encodings.js'
import { buildCase } from '../../support/jobs.js'
import { dictionaryPage, jobOf } from '../../support/pages.js'
import { range, times } from '../../support/random.js'
import { expectFault, expectResult, expectRoundTrip, seeded } from '../checks.js'
import { AWKWARD_LENGTHS } from '../shapes.js'

const encoding = Encoding.RLE_DICTIONARY

export function dictionary(backend) {
  test.each(['INT32', 'INT64', 'BYTE_ARRAY'])('indices of %s at every bit width and awkward lengths', async type => {
    for (const indexWidth of range(0, 32)) {
      const random = seeded(indexWidth)
      const source = randomColumn(random, { type, rowCount: 1025, entryCount: 2 ** Math.min(indexWidth, 9) })
      for (const length of AWKWARD_LENGTHS) {
        const column = { ...source, rows: source.rows.slice(0, length) }
        const layout = { encoding, indexWidth, sharedDictionary: random.chance(0.5) }
        await expectRoundTrip(backend, random, column, layout, `${length} indices of ${indexWidth} bits`)
      }
    }
  })

  test.each(range(10, 17))('indices that use all of %i bits', width => {
    const random = seeded(width)
    const column = randomColumn(random, { type: 'INT32', rowCount: 2000, entryCount: 2 ** width })
    return expectRoundTrip(backend, random, column, { encoding })
  })

  // No test can afford 2^32 entries, but a kernel that lost a high bit would take these indices for 0.
  test.each(['INT32', 'INT64', 'BYTE_ARRAY'])('every bit of an index of %s counts', async type => {
    const random = seeded()
    const column = randomColumn(random, { type, rowCount: 0, entryCount: 1 })
    for (const width of range(1, 32)) {
      for (const bit of range(0, width - 1)) {
        const position = random.between(0, 99)
        const indices = times(100, i => (i === position ? 2 ** bit : 0))
        const page = { encoding, levelCount: 100, body: encodeIndices(random, indices, width) }
        const pages = [dictionaryPage(random, column, column.entries, 0), page]
        const job = jobOf(random, pages, { physicalType: column.physicalType })
        await expectFault(backend, job, 'BAD_DICTIONARY_INDEX', `bit ${bit} of ${width}, at ${position}`)
      }
    }
  })

  test.each([
    [256, 8],
    [257, 16],
    [65_536, 16],
    [65_537, 32],
  ])('%i byte arrays get indices of %i bits', async (entryCount, width) => {
    const random = seeded(entryCount)
    const column = randomColumn(random, { type: 'BYTE_ARRAY', nesting: '?', rowCount: 700, entryCount })
    for (const sharedDictionary of [false, true]) {
      const built = buildCase(random, column, { encoding, sharedDictionary, maxPageLevels: 300 })
      expect(built.expected.indices.BYTES_PER_ELEMENT * 8).toBe(width)
      await expectResult(backend, built)
    }
  })

  test.each(['BOOLEAN', 'INT64', 'BYTE_ARRAY'])('an empty dictionary of %s serves a column of nulls', type => {
    const random = seeded()
    const column = randomColumn(random, { type, nesting: '?', nullShare: 1, rowCount: 70, entryCount: 0 })
    return expectRoundTrip(backend, random, column, { encoding, maxPageLevels: 20 })
  })
}
