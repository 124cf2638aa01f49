// Mutants of sound files, on which the back ends must agree, at low limits and at the default ones.
import { Random } from '../support/random.js'
import { assemble, dissect } from './anatomy.js'
import { mutate } from './mutate.js'
import { BACKENDS, LOW_LIMITS, outcomesOf } from './outcomes.js'
import { allSeeds } from './seeds.js'

const verdictOf = ({ code, digest }) => code ?? digest

/** Damage to the rest of a page, past the rows that are wanted, is seen only by a back end that decodes pages whole. */
function agree(read, ...both) {
  const [a, b] = both.map(outcomes => verdictOf(outcomes[read]))
  return a === b || (read !== 'table' && both.every(({ table }) => table.code) && [a, b].includes('CORRUPT_PAGE'))
}

async function judge(file) {
  const first = await outcomesOf({ ...file, limits: LOW_LIMITS }, BACKENDS[0])
  // No back end has a part in opening a file.
  if (first.open) return first
  const compare = async (backend, limits) => {
    const other = await outcomesOf({ ...file, limits }, backend)
    const read = Object.keys(first).find(name => !agree(name, first, other))
    if (read) throw new Error(`${read} differs: ${JSON.stringify([first[read], { backend, limits, ...other[read] }])}`)
  }
  for (const backend of BACKENDS.slice(1)) await compare(backend, LOW_LIMITS)
  // The default limits would let a mutant that passes the low ones take gigabytes.
  if (Object.values(first).every(({ code }) => code !== 'LIMIT_EXCEEDED'))
    for (const backend of BACKENDS) await compare(backend, undefined)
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
