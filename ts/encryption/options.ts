// No message here shows what was received, as it may be a key.
import { ParquetError } from '../support/errors.js'
import { checkOptions, isBytes, isPlainObject, type Rule, secretObject } from '../support/validate.js'

export interface DecryptionOptions {
  /** Gives the key that a file names, or undefined for one that you lack. `column` is undefined for the footer. */
  keys: (keyMetadata: Uint8Array, column?: string) => Uint8Array | undefined | Promise<Uint8Array | undefined>
  /** The identity that the file must have been written with. */
  aadPrefix?: string | Uint8Array
  /** Also accepts files that are not encrypted, and so not authenticated. */
  allowPlaintext?: boolean
}

export interface EncryptionKey {
  /** 16, 24 or 32 bytes. */
  key: Uint8Array
  /** Stored in the file unencrypted, for readers to find the key by. */
  keyMetadata?: string | Uint8Array
}

export interface EncryptionOptions {
  footerKey: EncryptionKey
  /** The only columns to encrypt. By default all are, with the footer's key. */
  columns?: Record<string, EncryptionKey | 'footer'>
  /** `'AES_GCM_V1'` by default. The pages of `'AES_GCM_CTR_V1'` are not authenticated. */
  algorithm?: 'AES_GCM_V1' | 'AES_GCM_CTR_V1'
  /** Signs the footer and leaves it readable. */
  plaintextFooter?: boolean
  aadPrefix?: string | Uint8Array
  /** False if readers must supply the prefix. */
  storeAadPrefix?: boolean
}

const quietRule =
  (expected: string, accepts: (value: unknown) => boolean): Rule =>
  (value, name) => {
    if (!accepts(value)) throw new ParquetError('INVALID_ARGUMENT', `Expected ${expected} for ${name}.`)
  }

export const aesKey = quietRule(
  'a Uint8Array of 16, 24 or 32 bytes',
  value => isBytes(value) && [16, 24, 32].includes(value.length),
)
const label = quietRule('a string or a Uint8Array', value => typeof value === 'string' || isBytes(value))
const flag = quietRule('true or false', value => typeof value === 'boolean')
const lookup = quietRule('a function', value => typeof value === 'function')
const someColumns = quietRule('one column or more', value => isPlainObject(value) && Object.keys(value).length > 0)

const namedKey: Rule = (value, name) => {
  secretObject(value, name)
  aesKey(checkOptions<EncryptionKey>(value, { key: aesKey, keyMetadata: label }, name).key, `${name}.key`)
}

const columnKeys: Rule = (value, name) => {
  someColumns(value, name)
  for (const [column, key] of Object.entries(value as object)) if (key !== 'footer') namedKey(key, `${name}.${column}`)
}

export function checkDecryption(given: DecryptionOptions): void {
  checkOptions<DecryptionOptions>(given, { keys: lookup, aadPrefix: label, allowPlaintext: flag }, 'decryption')
  lookup(given.keys, 'decryption.keys')
}

export function checkEncryption(given: EncryptionOptions): void {
  const rules = {
    footerKey: namedKey,
    columns: columnKeys,
    algorithm: quietRule("'AES_GCM_V1' or 'AES_GCM_CTR_V1'", name => /^AES_GCM(_CTR)?_V1$/.test(String(name))),
    plaintextFooter: flag,
    aadPrefix: label,
    storeAadPrefix: flag,
  }
  checkOptions<EncryptionOptions>(given, rules, 'encryption')
  namedKey(given.footerKey, 'encryption.footerKey')
}

export const bytesOf = (value: string | Uint8Array | undefined): Uint8Array | undefined =>
  typeof value === 'string' ? new TextEncoder().encode(value) : value
