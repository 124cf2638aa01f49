import { describe, expect, test } from 'vitest'
import { Cipher, identify, importKey } from '../../ts/encryption/cipher.ts'
import { encodeParquet, openParquet, readMetadata, readRows, readTable } from '../../ts/index.ts'
import { BACKENDS, failureOf } from '../support/files.js'
import { BY_COLUMN, decryptionWith, KEYS, LAYOUT, ROWS, UNIFORM } from './keys.js'

const decryption = decryptionWith()
const encrypt = async (encryption, more) => Buffer.from(await encodeParquet(ROWS, { ...LAYOUT, encryption, ...more }))
const codeOf = async (bytes, options) => (await failureOf(() => readRows(bytes, options))).code

describe.each([
  ['one key', UNIFORM],
  ['column keys', BY_COLUMN],
  ['CTR pages', { ...BY_COLUMN, algorithm: 'AES_GCM_CTR_V1' }],
  ['a signed footer', { ...BY_COLUMN, plaintextFooter: true }],
])('with %s', (_, encryption) => {
  test.each(BACKENDS)('rows come back, and none shows in the file, on %s', async backend => {
    const bytes = await encrypt(encryption, { backend })
    expect(bytes.includes('secret')).toBe(false)
    expect(await readRows(bytes, { backend, decryption })).toEqual(ROWS)
  })

  test('filters skip, and take finds its pages', async () => {
    const file = await openParquet(await encrypt(encryption), { decryption })
    const hit = await file.read({ filter: { name: ROWS[2500].name } })
    expect(hit.toRows()).toEqual([ROWS[2500]])
    expect(hit.stats.rowGroupsSkipped).toBe(1)
    expect(hit.stats.pagesSkipped).toBeGreaterThan(10)
    expect((await file.read({ filter: { name: 'secret-00101' } })).stats.rowGroupsRead).toBe(0)
    expect((await file.take([2999, 5, 1400])).toRows()).toEqual([ROWS[2999], ROWS[5], ROWS[1400]])
  })

  test('an altered page or footer is an error', async () => {
    const bytes = await encrypt(encryption)
    const { rowGroups, footerBytes } = await readMetadata(bytes, { decryption })
    const { byteOffset } = rowGroups[0].columns[1]
    for (const at of [byteOffset + 20, byteOffset + 200, bytes.length - 12, bytes.length - footerBytes + 100]) {
      const altered = Buffer.from(bytes)
      altered[at] ^= 1
      expect(await codeOf(altered, { decryption })).toMatch(/DECRYPTION_FAILED|CRC_MISMATCH/)
    }
  })
})

test('pages cannot be swapped', async () => {
  const bytes = await encrypt(UNIFORM, { encodings: ['plain'] })
  const start = (await readMetadata(bytes, { decryption })).rowGroups[0].columns[1].byteOffset
  const next = at => at + 4 + bytes.readUInt32LE(at)
  const [first, second] = [next(start), next(next(next(start)))].map(at => bytes.subarray(at, next(at)))
  expect(second.length).toBe(first.length)
  const held = Buffer.from(first)
  first.set(second)
  second.set(held)
  expect(await codeOf(bytes, { decryption })).toBe('DECRYPTION_FAILED')
})

test.each([
  ['ENCRYPTED', undefined],
  ['DECRYPTION_FAILED', KEYS.footer],
])('a column key that is missing or wrong is %s for that column alone', async (code, names) => {
  const file = await openParquet(await encrypt(BY_COLUMN), { decryption: decryptionWith({ ...KEYS, names }) })
  expect((await file.read({ columns: ['id', 'tags'] })).toRows()).toEqual(ROWS.map(({ id, tags }) => ({ id, tags })))
  await expect(file.read()).rejects.toMatchObject({ code, column: 'name' })
})

test('a signed footer gives the plain columns without keys', async () => {
  const bytes = await encrypt({ ...BY_COLUMN, plaintextFooter: true })
  expect((await readTable(bytes, { columns: ['id'] })).numRows).toBe(ROWS.length)
  expect(await codeOf(bytes)).toBe('ENCRYPTED')
})

test.each([true, false])('the AAD prefix must agree (stored: %s)', async storeAadPrefix => {
  const bytes = await encrypt({ ...UNIFORM, aadPrefix: 'part-one', storeAadPrefix })
  expect(bytes.includes('part-one')).toBe(storeAadPrefix)
  expect(await readRows(bytes, { decryption: { ...decryption, aadPrefix: 'part-one' } })).toEqual(ROWS)
  expect(await codeOf(bytes, { decryption: { ...decryption, aadPrefix: 'part-two' } })).toBe('DECRYPTION_FAILED')
})

test('a plain file does not pass for an encrypted one', async () => {
  const bytes = await encrypt(undefined)
  expect(await codeOf(bytes, { decryption })).toBe('DECRYPTION_FAILED')
  expect(await readRows(bytes, { decryption: { ...decryption, allowPlaintext: true } })).toEqual(ROWS)
})

test.each([
  'hunter2',
  { footerKey: 'hunter2' },
  { footerKey: { key: 'hunter2' } },
  { ...UNIFORM, columns: { name: 'hunter2' } },
  { ...UNIFORM, columns: {} },
])('%j is refused without being quoted', async encryption => {
  const { code, message } = await failureOf(() => encrypt(encryption))
  expect(code).toBe('INVALID_ARGUMENT')
  expect(message).not.toContain('hunter2')
})

test('a value that cannot be written is not quoted', async () => {
  const options = { schema: { fields: [{ name: 'pin', type: 'int32' }] }, encryption: UNIFORM }
  const error = await failureOf(() => encodeParquet([{ pin: 1 }, { pin: 'hunter2' }], options))
  expect(error).toMatchObject({ code: 'INVALID_VALUE', column: 'pin', row: 1 })
  expect(error.message).not.toContain('hunter2')
})

test('a key encrypts no more than 2^32 modules, and still decrypts', async () => {
  const key = { ...(await importKey(new Uint8Array(16))), nonceCount: 2 ** 32 - 1 }
  const cipher = new Cipher(identify(false), key)
  const last = await cipher.seal('footer', Uint8Array.of(1))
  await expect(cipher.seal('footer', Uint8Array.of(2))).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
  await expect(cipher.sign(Uint8Array.of(2))).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
  expect(await cipher.open('footer', last)).toEqual(Uint8Array.of(1))
})
