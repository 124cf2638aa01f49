// Mutants of sound files, on which the back ends must agree.
import { Random } from '../support/random.js'
import { assemble, dissect } from './anatomy.js'
import { mutate } from './mutate.js'
import { BACKENDS, outcomesOf } from './outcomes.js'
import { allSeeds } from './seeds.js'

const verdictOf = ({ code, digest }) => code ?? digest

/** Damage to the rest of a page, past the rows that are wanted, is seen only by a back end that decodes pages whole. */
function agree(read, ...both) {
  const [a, b] = both.map(outcomes => verdictOf(outcomes[read]))
  return a === b || (read !== 'table' && both.every(({ table }) => table.code) && [a, b].includes('CORRUPT_PAGE'))
}

async function judge(file) {
  const first = await outcomesOf(file, BACKENDS[0])
  // No back end has a part in opening a file.
  for (const backend of first.open ? [] : BACKENDS.slice(1)) {
    const other = await outcomesOf(file, backend)
    const read = Object.keys(first).find(name => !agree(name, first, other))
    if (read)
      throw new Error(`${read} differs: ${JSON.stringify({ [BACKENDS[0]]: first[read], [backend]: other[read] })}`)
  }
  return first
}

/**
 * Yields `{ name, bytes, reasons, finding }` for one mutant after another. One that brings a new kind of error
 * to light becomes a seed itself.
 */
export async function* fuzz(seed) {
  const random = new Random(seed)
  const pool = (await allSeeds()).map(file => ({ ...file, anatomy: dissect(file.bytes) }))
  const seedCount = pool.length
  const reasons = new Set()
  for (;;) {
    const parent = pool[random.between(0, (random.chance(0.8) ? seedCount : pool.length) - 1)]
    const anatomy = mutate(random, parent.anatomy)
    const file = { ...parent, anatomy, bytes: assemble(anatomy) }
    let finding
    try {
      const outcomes = await judge(file)
      const known = reasons.size
      for (const { reason } of Object.values(outcomes)) if (reason) reasons.add(reason.replace(/-?\d+|".*"/g, ''))
      if (reasons.size > known && !outcomes.open) pool.push(file)
    } catch (error) {
      finding = error
    }
    yield { name: file.name, bytes: file.bytes, reasons, finding }
  }
}
