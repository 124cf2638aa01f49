import { beforeAll, describe, expect, test } from 'vitest'
import { readTable } from '../../ts/index.ts'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'
import { judge, notateRows, notateTable } from './judge.js'
import { primitiveField, randomField, rowValues, TYPES } from './tables.js'

const CODECS = ['none', 'snappy', 'gzip', 'brotli', 'lz4', 'zstd']
const ENCODINGS = ['plain', 'dictionary', 'delta', 'byte-stream-split']
const UNORDERED = ['interval', 'geometry', 'geography', 'null']
const UNKNOWN_TO_POLARS = ['interval', 'geometry', 'geography']

const scratch = scratchFolder()

const everyType = (random, types) => types.map(type => primitiveField(random, type, type))

/** `describeTable` gives fields, a row count and options for a seed. */
function judgedCases(question, backend, count, describeTable) {
  const cases = times(count, seed => ({
    seed,
    path: scratch(`${question}-${backend}-${seed}.parquet`),
    load() {
      const random = new Random(1000 * BACKENDS.indexOf(backend) + seed)
      const { fields, rowCount, ...options } = describeTable(random, seed)
      return { data: times(rowCount, rowValues(random, fields)), options: { ...options, schema: { fields }, backend } }
    },
  }))
  let answerFor
  beforeAll(async () => {
    answerFor = await judge(question, cases)
  })
  return cases.map(each => ({ ...each, answer: () => answerFor(each.path) }))
}

describe.each(BACKENDS)('written on %s', backend => {
  describe('any schema and options read back equal in pyarrow and in us', () => {
    const codecs = CODECS.filter(codec => backend !== 'ts' || codec !== 'zstd')
    const choices = [undefined, ...ENCODINGS.map(name => [name])]
    // The first seeds put every type through every encoding, and the rest pair every encoding with every codec.
    const cases = judgedCases('pyarrow', backend, 65, (random, seed) => ({
      fields:
        seed < choices.length
          ? everyType(random, TYPES)
          : times(random.between(1, 5), i => randomField(random, `c${i}`, 4)),
      rowCount: seed < choices.length ? 400 : seed % 13 === 0 ? 0 : random.pick([1, 9, 130, 300, 700]),
      encodings: choices[seed % choices.length],
      codec: codecs[Math.floor(seed / choices.length) % codecs.length],
      pageBytes: random.pick([undefined, 1, 64, 1000]),
      rowGroupRows: random.pick([undefined, 33, 256]),
    }))

    test.each(cases)('seed $seed', async ({ path, load, answer }) => {
      const { data, options } = load()
      const expected = notateRows(options.schema, data)
      expect(answer()).toEqual(expected)
      expect(notateTable(await readTable(path, { backend }))).toEqual(expected)
    })
  })

  describe('the statistics that pyarrow sees are the true bounds', () => {
    const types = TYPES.filter(type => !UNORDERED.includes(type))
    const cases = judgedCases('statistics', backend, 8, (random, seed) => ({
      fields: everyType(random, types),
      rowCount: 200,
      rowGroupRows: 40,
      pageBytes: 64,
      encodings: [ENCODINGS[seed % ENCODINGS.length]],
    }))

    test.each(cases)('seed $seed', ({ answer }) => {
      const chunks = answer()
      expect(chunks).toHaveLength(5 * types.length)
      for (const { column, hasNaN, stated, actual } of chunks) {
        // Readers that know nothing of NaN counts are safe only without bounds.
        const isWithheld = hasNaN && stated.bounds.length === 0
        expect(stated, column).toEqual(isWithheld ? { ...actual, bounds: [] } : actual)
      }
    })
  })

  describe('Polars reads what default options write', () => {
    const types = TYPES.filter(type => !UNKNOWN_TO_POLARS.includes(type))
    const limits = { types, groups: ['list', 'struct'], maxPrecision: 38 }
    const cases = judgedCases('polars', backend, 6, (random, seed) => ({
      fields:
        seed < 3
          ? types.map(type => primitiveField(random, type, type, limits.maxPrecision))
          : times(5, i => randomField(random, `c${i}`, 2, limits)),
      rowCount: 2000,
    }))

    test.each(cases)('seed $seed', ({ load, answer }) => {
      const { data, options } = load()
      expect(answer()).toEqual(notateRows(options.schema, data))
    })
  })
})
