// Keys come from a file, since arguments show in the list of processes. No message quotes the file.
import { readFileSync } from 'node:fs'
import type { DecryptionOptions, EncryptionKey, EncryptionOptions } from '../../index.js'
import { isPlainObject } from '../../support/validate.js'
import { UsageError } from './arguments.js'

export const KEYS_USAGE = '  --keys FILE      The keys of encrypted input, as JSON: {"keys":{"NAME":"HEX"}}'
export const KEYS_FLAGS = { keys: { type: 'string' } } as const

export const REKEY_USAGE = `  --keys FILE             The keys of encrypted input, as JSON: {"keys":{"NAME":"HEX"}}
  --encrypt FILE          The same for the output, with "footerKey":"NAME" and maybe "columns":{"a":"NAME"}
  --drop-encryption       Let what was encrypted be written plain`
export const REKEY_FLAGS = {
  ...KEYS_FLAGS,
  encrypt: { type: 'string' },
  'drop-encryption': { type: 'boolean' },
} as const

type KeyFile = Omit<DecryptionOptions, 'keys'> &
  Omit<EncryptionOptions, 'footerKey' | 'columns'> & { footerKey?: string; columns?: Record<string, string> }

const MEMBERS = 'keys aadPrefix allowPlaintext footerKey columns algorithm plaintextFooter storeAadPrefix'.split(' ')

function readKeyFile(flag: string, path: string): KeyFile & { keys: Map<string, Uint8Array> } {
  let content: unknown
  try {
    content = JSON.parse(readFileSync(path, 'utf8'))
  } catch (error) {
    throw new UsageError(`The file for ${flag} cannot be read (${Object(error).code ?? 'it is not JSON'}).`)
  }
  if (
    !isPlainObject(content) ||
    !isPlainObject(content.keys) ||
    Object.keys(content).some(key => !MEMBERS.includes(key))
  )
    throw new UsageError(
      `The file for ${flag} must hold an object with keys, and at most ${MEMBERS.slice(1).join(', ')}.`,
    )
  const keys = Object.entries(content.keys).map(([name, hex]): [string, Uint8Array] => {
    if (typeof hex === 'string' && /^([\da-f]{16}){2,4}$/i.test(hex)) return [name, Buffer.from(hex, 'hex')]
    throw new UsageError(`Each key in the file for ${flag} must have 32, 48 or 64 hexadecimal digits.`)
  })
  return { ...content, keys: new Map(keys) }
}

export function decryptionOf(path: string | undefined): DecryptionOptions | undefined {
  if (path === undefined) return undefined
  const { keys, aadPrefix, allowPlaintext } = readKeyFile('--keys', path)
  return { keys: keyMetadata => keys.get(Buffer.from(keyMetadata).toString()), aadPrefix, allowPlaintext }
}

export function encryptionOf(path: string | undefined): EncryptionOptions | undefined {
  if (path === undefined) return undefined
  const { keys, footerKey, columns, allowPlaintext: _, ...rest } = readKeyFile('--encrypt', path)
  const named = (keyMetadata: string | undefined): EncryptionKey => {
    const key = keyMetadata === undefined ? undefined : keys.get(keyMetadata)
    if (!key)
      throw new UsageError('In the file for --encrypt, footerKey and each of columns must name one of its keys.')
    return { key, keyMetadata }
  }
  return {
    ...rest,
    footerKey: named(footerKey),
    columns: columns && Object.fromEntries(Object.entries(columns).map(([column, name]) => [column, named(name)])),
  }
}
