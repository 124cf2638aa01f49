import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Codec } from '../../../ts/format/enums.ts'
import { referenceBackend } from '../../../ts/reference/backend.ts'
import { KERNEL_CODECS } from '../../support/codecs.js'
import { jobOf } from '../../support/pages.js'
import { range } from '../../support/random.js'
import { difference, forAll, outcomeOf } from '../checks.js'
import { anyColumn, anyLayout, caseOf } from '../shapes.js'

const MUTANTS_PER_JOB = 12

const smallJobs = { ...anyColumn, ...anyLayout, rowCount: fc.nat(70), distinctCount: fc.constantFrom(1, 5, 17) }

function mutate(random, page) {
  if (random.chance(0.2)) return { ...page, body: page.body.subarray(0, -random.skewed(1, page.body.length + 1)) }
  const body = page.body.slice()
  for (let left = random.pick([1, 1, 3]); left > 0 && body.length > 0; left--) {
    // Lengths, widths and headers sit near the start.
    const position = random.skewed(0, body.length - 1)
    body[position] = random.pick([0, 0x80, 0xff, random.bits(8), body[position] ^ (1 << random.bits(3))])
  }
  return { ...page, body }
}

/** Jobs with one page damaged. They ask for as many rows as there are levels, so every row is read. */
function* mutants(random, shape, amend = page => page) {
  const { pages, fields } = caseOf(random, shape, { crc: false })
  const { rowCount: _, ...rest } = fields
  for (const _ of range(1, MUTANTS_PER_JOB)) {
    const index = random.between(0, pages.length - 1)
    const page = amend(mutate(random, pages[index]))
    yield { job: jobOf(random, pages.with(index, page), rest), label: `page ${index} as ${hex(page.body)}` }
  }
}

const hex = bytes => Buffer.from(bytes.subarray(0, 100)).toString('hex')

export function mutation(backend) {
  test('a damaged page is refused exactly when the reference refuses it, or else gives the same bits', async () => {
    const verdicts = new Set()
    const resize = page => ({ ...page, uncompressedSize: page.body.length })
    await forAll(600, { ...smallJobs, codec: fc.constant(Codec.UNCOMPRESSED) }, async (random, shape) => {
      for (const { job, label } of mutants(random, shape, resize)) {
        const [actual, reference] = [await outcomeOf(backend, job), await outcomeOf(referenceBackend, job)]
        const verdict = `${label}: ${actual.fault ?? 'read'}, by the reference ${reference.fault ?? 'read'}`
        expect(Boolean(actual.fault), verdict).toBe(Boolean(reference.fault))
        if (reference.run) expect(difference(actual.run, reference.run), label).toBeNull()
        verdicts.add(actual.fault ?? 'read')
      }
    })
    expect([...verdicts]).toEqual(expect.arrayContaining(['read', 'BAD_LEVELS', 'BAD_VALUES', 'BAD_DICTIONARY_INDEX']))
  })

  // Codecs differ on which damage they notice, so only the manner of failing is fixed.
  test('a damaged compressed page is read or ends in a KernelFault', async () => {
    const verdicts = new Set()
    await forAll(150, { ...smallJobs, codec: fc.constantFrom(...KERNEL_CODECS) }, async (random, shape) => {
      for (const { job } of mutants(random, shape)) verdicts.add((await outcomeOf(backend, job)).fault ?? 'read')
    })
    expect([...verdicts]).toEqual(expect.arrayContaining(['read', 'BAD_COMPRESSION']))
  })
}
