import { describe, expect, test } from 'vitest'
import { assemble, dissect } from './anatomy.js'
import { changeOrCutAnywhere, changePageBodies } from './copies.js'
import { fuzz } from './fuzz.js'
import { BACKENDS, LOW_LIMITS, outcomesOf } from './outcomes.js'
import { allSeeds } from './seeds.js'

/** `npm run test:damage` makes it 10,000. */
const COPIES = Number(process.env.MARQUETRY_COPIES ?? 200)
const MUTANTS = 150
const timeout = 60_000 + 100 * COPIES

const SETTINGS = BACKENDS.flatMap(backend => [
  [backend, 'default', undefined],
  [backend, 'low', LOW_LIMITS],
])

describe.each(SETTINGS)(`of ${COPIES} copies on %s at %s limits`, (backend, _, limits) => {
  test('none with a byte of a page body changed gives other values', { timeout }, async () => {
    const { table, filter, take } = await changePageBodies(backend, limits, COPIES)
    expect(table).toEqual({ same: 0, refused: COPIES })
    // These skip pages, so some damage goes unseen.
    for (const { same, refused } of [filter, take]) expect(Math.min(same, refused)).toBeGreaterThan(0)
  })

  test('none with any byte changed, or cut, throws anything but a ParquetError', { timeout }, async () => {
    const codes = ['TRUNCATED', 'CORRUPT_METADATA', 'CORRUPT_PAGE', 'CRC_MISMATCH']
    expect(await changeOrCutAnywhere(backend, limits, COPIES)).toEqual(expect.arrayContaining(codes))
  })
})

describe('the mutator', () => {
  test('puts each seed together again with the same values', async () => {
    for (const seed of await allSeeds()) {
      const valuesOf = bytes => outcomesOf({ ...seed, bytes }, 'native', ['table', 'filter', 'take'])
      const sound = await valuesOf(seed.bytes)
      expect(
        Object.values(sound).filter(outcome => outcome.code),
        seed.name,
      ).toEqual([])
      expect(await valuesOf(assemble(dissect(seed.bytes))), seed.name).toEqual(sound)
    }
  })

  test('finds no file that the back ends read differently, or with an error that was not foreseen', {
    timeout: 300_000,
  }, async () => {
    let count = 0
    for await (const { finding, reasons } of fuzz(1)) {
      if (finding) throw finding
      if (++count < MUTANTS) continue
      expect(reasons.size).toBeGreaterThan(15)
      break
    }
  })
})
