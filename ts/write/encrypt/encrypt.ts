// From the encryption option to the key of each column.

import { importKey, type Key } from '../../encryption/cipher.js'
import { bytesOf, checkEncryption, type DecryptionOptions, type EncryptionOptions } from '../../encryption/options.js'
import { throwawayKeys } from '../../encryption/throwaway.js'
import { type Leaf, leafName } from '../../format/schema.js'
import { ColumnFinder } from '../../plan/projection.js'
import { ParquetError } from '../../support/errors.js'
import type { FileAssembler } from '../file/assembler.js'
import type { Layout } from '../file/layout.js'
import { type ColumnKey, EncryptingAssembler } from './assembler.js'

/** An AAD counts row groups, columns and pages in signed 16 bits. */
const MAX_COUNT = 2 ** 15 - 1

export interface Encryptor {
  /** Of one file. */
  assembler(layout: Layout): FileAssembler
  /** For a temporary file, with a key that only this process ever has. */
  throwaway(): Promise<{ encryptor: Encryptor; decryption: DecryptionOptions }>
}

type Named = { name: string; key: Key; own: { keyMetadata?: Uint8Array } | undefined }

function keysOfLeaves({ schema, leaves, leafOf }: Layout, named: Named[]): (ColumnKey | undefined)[] {
  const finder = new ColumnFinder({ schema, leaves, leafOf: field => leafOf.get(field) as Leaf })
  const keys: (ColumnKey | undefined)[] = leaves.map(() => undefined)
  for (const { name, key, own } of named) {
    for (const leaf of finder.find(name).leaves) {
      if (keys[leaf.index])
        throw new ParquetError('INVALID_ARGUMENT', 'This column is given two keys.', { column: leafName(leaf) })
      keys[leaf.index] = { key, crypto: own ? { columnKey: { ...own, path: leaf.storedPath } } : { footerKey: {} } }
    }
  }
  return keys
}

export async function startEncryptor(options: EncryptionOptions, maxCount = MAX_COUNT): Promise<Encryptor> {
  checkEncryption(options)
  const footerKey = await importKey(options.footerKey.key)
  const named = await Promise.all(
    Object.entries(options.columns ?? {}).map(async ([name, given]): Promise<Named> => {
      if (given === 'footer') return { name, key: footerKey, own: undefined }
      return { name, key: await importKey(given.key), own: { keyMetadata: bytesOf(given.keyMetadata) } }
    }),
  )
  return {
    assembler(layout) {
      const columns = options.columns
        ? keysOfLeaves(layout, named)
        : layout.leaves.map(() => ({ key: footerKey, crypto: { footerKey: {} } }))
      return new EncryptingAssembler(layout, { options, footerKey, columns, maxCount })
    },
    async throwaway() {
      const { encryption, decryption } = throwawayKeys()
      // Only our own reader sees the file, and its counts wrap alike.
      return { encryptor: await startEncryptor(encryption, Number.POSITIVE_INFINITY), decryption }
    },
  }
}
