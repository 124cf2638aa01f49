import { describe } from 'vitest'
import { loadKernels } from '../support/backends.js'
import { codecs } from './suites/codecs.js'
import { compare } from './suites/compare.js'
import { damage } from './suites/damage.js'
import { dictionary } from './suites/dictionary.js'
import { encode } from './suites/encode.js'
import { levels } from './suites/levels.js'
import { limits } from './suites/limits.js'
import { mutation } from './suites/mutation.js'
import { rows } from './suites/rows.js'
import { utf8 } from './suites/utf8.js'
import { values } from './suites/values.js'

const SUITES = { values, dictionary, levels, rows, compare, codecs, utf8, limits, damage, mutation, encode }

/** Holds one set of kernels to the job contract, and to the suites of what only they can do. */
export async function describeKernels(name, ownSuites = {}) {
  const backend = await loadKernels[name]()
  for (const [topic, suite] of Object.entries({ ...SUITES, ...ownSuites })) describe(topic, () => suite(backend))
}
