import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openParquet, readRows } from '../../ts/index.ts'
import { inCorpus } from '../support/corpus.js'
import { BACKENDS } from '../support/files.js'

/** The encrypted files of apache/parquet-testing, with a keys.json. */
const folder = inCorpus('encrypted')
const names = folder ? readdirSync(folder, { recursive: true }).filter(name => name.endsWith('.encrypted')) : []

function decryptionFor(name, wrongKey) {
  const { aadPrefix, aes128, aes256 } = JSON.parse(readFileSync(join(folder, 'keys.json'), 'utf8'))
  const keys = keyMetadata => {
    const id = Buffer.from(keyMetadata).toString()
    const key = Buffer.from((name.startsWith('aes256') ? aes256 : aes128)[id])
    return id === wrongKey ? key.reverse() : key
  }
  return { keys, aadPrefix: name.includes('_aad') ? aadPrefix : undefined }
}

test.runIf(folder)('the corpus has its encrypted files', () => {
  expect(names).toHaveLength(12)
})

describe.each(names)('%s', name => {
  const read = (wrongKey, options) =>
    readRows(join(folder, name), { decryption: decryptionFor(name, wrongKey), ...options })

  test.each(BACKENDS)('gives the values that its writer computed, on %s', async backend => {
    const rows = await read(undefined, { backend })
    const hasBloomFilter = name.includes('bloom')
    expect(rows).toHaveLength(hasBloomFilter ? 2000 : 50)
    for (const [index, row] of rows.entries()) {
      expect(row.double_field).toBeCloseTo(hasBloomFilter ? index + 0.5 : index * 1.1111111, 6)
      expect(row.float_field).toBeCloseTo(hasBloomFilter ? index + 0.25 : index * 1.1, 4)
    }
    expect(await read(undefined, { backend, filter: { double_field: rows[7].double_field } })).toEqual([rows[7]])
  })

  test('does not open with a wrong key', async () => {
    for (const wrongKey of name.includes('uniform') ? ['kf'] : ['kf', 'kc1', 'kc2'])
      await expect(read(wrongKey)).rejects.toMatchObject({ code: 'DECRYPTION_FAILED' })
    await expect(readRows(join(folder, name))).rejects.toMatchObject({ code: 'ENCRYPTED' })
  })

  if (!name.includes('bloom')) return
  test('is skipped by its Bloom filter', async () => {
    const file = await openParquet(readFileSync(join(folder, name)), { decryption: decryptionFor(name) })
    const { stats } = await file.read({ filter: { double_field: 7.75 } })
    expect(stats.rowGroupsRead).toBe(0)
  })
})
