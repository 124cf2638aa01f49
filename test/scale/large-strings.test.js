import { expect, test } from 'vitest'
import { readTable } from '../../dist/node/index.js'
import { inCorpus } from '../support/corpus.js'
import { BACKENDS, failureOf } from '../support/files.js'

/** large_string_map.brotli.parquet of apache/parquet-testing: two maps, each with a key of 2^30 times "a". */
const path = inCorpus('special', 'large_string_map.brotli.parquet')

const isAllA = bytes => Buffer.alloc(bytes.length, 'a').equals(bytes)

test.runIf(path).each(BACKENDS)('2 GiB of strings are whole in chunks on %s', async backend => {
  const column = (await readTable(path, { backend })).column('arr')
  const keys = column.chunks.map(({ child }) => child.children[0].values)
  expect(keys.map(key => [key.length, isAllA(key)])).toEqual(Array(2).fill([2 ** 30, true]))
  expect(await failureOf(() => column.get(0))).toMatchObject({ name: 'ParquetError', code: 'OUT_OF_RANGE' })
})
