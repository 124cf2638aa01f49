import fc from 'fast-check'
import { test } from 'vitest'
import { Codec } from '../../../ts/format/enums.ts'
import { expectResult, forAll, seeded } from '../checks.js'
import { anyColumn, anyLayout, caseOf } from '../shapes.js'

const anyWindow = { skipRows: fc.oneof(fc.nat(9), fc.nat(200)), askedRows: fc.option(fc.nat(400), { nil: undefined }) }
const anySelection = {
  selectedShare: fc.constantFrom(1, 0, 0.01, 0.1, 0.5, 0.95),
  selectedStreak: fc.constantFrom(1, 9, 64, 100),
}

function selector(random, { selectedShare, selectedStreak }) {
  let wanted
  return row => {
    if (row % selectedStreak === 0) wanted = random.chance(selectedShare)
    return wanted
  }
}

const LARGE = [
  { typedEncoding: ['INT64', 'PLAIN'], nesting: '', codec: Codec.SNAPPY, crc: true },
  { typedEncoding: ['DOUBLE', 'RLE_DICTIONARY'], nesting: '?', fallsBack: true },
  { typedEncoding: ['BOOLEAN', 'RLE'], nesting: '?', version: 2 },
  { typedEncoding: ['BYTE_ARRAY', 'RLE_DICTIONARY'], nesting: '?*?', utf8: true, rowCount: 40_003 },
  { typedEncoding: ['BYTE_ARRAY', 'PLAIN'], nesting: '?', codec: Codec.ZSTD, rowCount: 40_003 },
  { typedEncoding: ['BYTE_ARRAY', 'PLAIN'], nesting: '?*?', codec: Codec.SNAPPY, utf8: true, rowCount: 20_003 },
  { typedEncoding: ['BYTE_ARRAY', 'PLAIN'], nesting: '?', codec: Codec.SNAPPY, version: 2, rowCount: 20_003 },
  { typedEncoding: ['INT32', 'DELTA_BINARY_PACKED'], nesting: '*', version: 2, rowCount: 40_003 },
]

export function rows(backend) {
  const anyCase = { ...anyColumn, ...anyLayout }

  test('a window of rows, which may pass the last page', () =>
    forAll(300, { ...anyCase, ...anyWindow }, (random, shape) =>
      expectResult(backend, caseOf(random, shape, { rowCount: shape.askedRows })),
    ))

  test('a selection, sparse or dense', () =>
    forAll(400, { ...anyCase, ...anyWindow, ...anySelection }, (random, shape) =>
      expectResult(backend, caseOf(random, shape, { rowCount: shape.askedRows, select: selector(random, shape) })),
    ))

  test('pages with gaps between them', () => {
    const gaps = {
      gapShare: fc.constantFrom(0.2, 0.6),
      maxPageLevels: fc.constantFrom(3, 40),
      nesting: fc.constantFrom('*', '?', '?*?', '**'),
      maxListLength: fc.constantFrom(2, 12),
      rowCount: fc.nat(100),
      skipRows: fc.nat(3),
    }
    return forAll(300, { ...anyCase, ...gaps }, (random, shape) => expectResult(backend, caseOf(random, shape)))
  })

  test('large jobs, all at once and each twice', async () => {
    const random = seeded()
    const common = { rowCount: 100_003, distinctCount: 1000, maxPageLevels: 30_000 }
    const thinned = { skipRows: 20_001, select: selector(random, { selectedShare: 0.3, selectedStreak: 5 }) }
    const cases = LARGE.flatMap(shape => [{}, thinned].map(rows => caseOf(random, { ...common, ...shape }, rows)))
    const run = async (built, i) => {
      await expectResult(backend, built, `job ${i}`)
      await expectResult(backend, built, `job ${i} again`)
    }
    await Promise.all(cases.map(run))
  })

  test('inputs in memory that the back end allocated', () =>
    forAll(30, anyCase, async (random, shape) => {
      const { job, expected } = caseOf(random, shape)
      const inputs = job.inputs.map(input => backend.allocate(input.length))
      for (const [i, input] of inputs.entries()) input.set(job.inputs[i])
      const run = await backend.decode({ ...job, inputs })
      // A result must not lean on its input.
      for (const input of inputs) backend.release(input.fill(0xa5))
      await expectResult({ decode: async () => run }, { job, expected })
    }))
}
