import fc from 'fast-check'
import { expect } from 'vitest'
import { Fault, KernelFault } from '../../ts/backend/contract.ts'
import { nameOf } from '../../ts/format/enums.ts'
import { buildCase } from '../support/jobs.js'
import { Random } from '../support/random.js'

// For a longer search: KERNEL_SEED=7 KERNEL_EFFORT=20 npx vitest run test/kernels
const SEED = Number(process.env.KERNEL_SEED ?? 1)
const EFFORT = Number(process.env.KERNEL_EFFORT ?? 1)

/** Runs `check(random, shape)` on `runs` shapes drawn from a record of arbitraries. */
export function forAll(runs, arbitraries, check) {
  const shapes = fc.record({ ...arbitraries, seed: fc.noBias(fc.nat()) })
  const property = fc.asyncProperty(shapes, async shape => void (await check(new Random(shape.seed), shape)))
  return fc.assert(property, { seed: SEED, numRuns: runs * EFFORT })
}

export const seeded = (salt = 0) => new Random(SEED * 7919 + salt)

function bufferDifference(actual, expected) {
  if (!(actual instanceof expected.constructor)) return `is no ${expected.constructor.name}`
  if (actual.length !== expected.length) return `has length ${actual.length}, not ${expected.length}`
  if (actual.byteOffset % 8 !== 0) return `starts at byte ${actual.byteOffset}`
  const index = expected.findIndex((item, i) => item !== actual[i])
  return index < 0 ? null : `has ${actual[index]} at ${index}, not ${expected[index]}`
}

/** Names the first place where two results differ, which says more than a diff of megabytes. */
export function difference(actual, expected, path = 'run') {
  if (ArrayBuffer.isView(expected)) {
    const found = bufferDifference(actual, expected)
    return found && `${path} ${found}`
  }
  if (expected === null || typeof expected !== 'object' || !actual) {
    return actual === expected ? null : `${path} is ${String(actual).slice(0, 80)}, not ${String(expected)}`
  }
  const keys = Array.isArray(expected) ? ['length', ...expected.keys()] : Object.keys(expected)
  return keys.map(key => difference(actual[key], expected[key], `${path}.${key}`)).find(Boolean) ?? null
}

/** `{ run }` or `{ fault, page }`. Any error but a KernelFault is thrown on. */
export async function outcomeOf(backend, job) {
  try {
    return { run: await backend.decode(job) }
  } catch (error) {
    if (!(error instanceof KernelFault)) throw error
    return { fault: nameOf(Fault, error.fault), page: error.page }
  }
}

export async function expectResult(backend, { job, expected }, label) {
  const { run, fault, page } = await outcomeOf(backend, job)
  expect(fault ? `${fault} in page ${page}` : difference(run, expected), label).toBeNull()
}

export const expectRoundTrip = (backend, random, column, layout, label) =>
  expectResult(backend, buildCase(random, column, layout), label)

export async function expectFault(backend, job, fault, label) {
  expect((await outcomeOf(backend, job)).fault, label).toBe(fault)
}
