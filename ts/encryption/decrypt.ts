// Opens the footer of an encrypted file, and the metadata of every column whose key can be had.

import { Footer, type SchemaMemo, type StatedChunk } from '../format/footer.js'
import { type Leaf, leafName } from '../format/schema.js'
import { ColumnMetaData } from '../format/structs.js'
import { tryRead } from '../format/thrift/reader.js'
import type { Shape } from '../format/thrift/shape.js'
import { ParquetError, placed } from '../support/errors.js'
import type { Limits } from '../support/limits.js'
import { ChunkCipher } from './chunk-cipher.js'
import { Cipher, type FileIdentity, identify, importKey, type Key, SIGNATURE_BYTES } from './cipher.js'
import { aesKey, bytesOf, checkDecryption, type DecryptionOptions } from './options.js'
import { ChunkCrypto, FileCrypto, SignedFooter } from './structs.js'

function parse<T>(shape: Shape<T>, bytes: Uint8Array): { value: T; end: number } {
  const parsed = tryRead(shape, bytes)
  if (!parsed) throw new ParquetError('CORRUPT_METADATA', 'The footer is damaged: its encryption cannot be made out.')
  return parsed
}

function identityOf({ algorithm }: FileCrypto, options: DecryptionOptions): FileIdentity {
  const stated = algorithm.AES_GCM_V1 ?? algorithm.AES_GCM_CTR_V1
  if (!stated) throw new ParquetError('UNSUPPORTED', 'The file is encrypted with an unknown algorithm.')
  const given = bytesOf(options.aadPrefix)
  if (stated.needsAadPrefix && !given)
    throw new ParquetError('ENCRYPTED', 'The file does not store its AAD prefix. Pass it as decryption.aadPrefix.')
  if (given && !stated.needsAadPrefix && given.join() !== (stated.aadPrefix?.join() ?? ''))
    throw new ParquetError(
      'DECRYPTION_FAILED',
      'The file was not written with this AAD prefix. It may be another file.',
    )
  return identify(!algorithm.AES_GCM_V1, given ?? stated.aadPrefix, stated.fileId)
}

type Keyring = (keyMetadata: Uint8Array | undefined, column?: string) => Promise<Key>

/** Asks for each key once. */
function keyringOf(options: DecryptionOptions): Keyring {
  const known = new Map<string, Promise<Key>>()
  const ask = async (keyMetadata: Uint8Array, column?: string): Promise<Key> => {
    const reason =
      column === undefined
        ? 'The file is encrypted, and there is no key for its footer.'
        : 'This column is encrypted, and there is no key for it. Leave it out with the columns option.'
    let key: Uint8Array | undefined
    try {
      key = await options.keys(keyMetadata.slice(), column)
    } catch (cause) {
      throw new ParquetError('ENCRYPTED', reason, { cause })
    }
    if (!key) throw new ParquetError('ENCRYPTED', reason)
    aesKey(key, 'the result of decryption.keys')
    return importKey(key)
  }
  return (keyMetadata = new Uint8Array(0), column = undefined) => {
    const name = keyMetadata.length > 0 ? keyMetadata.join() : `of ${JSON.stringify(column)}`
    const key = known.get(name) ?? ask(keyMetadata, column)
    known.set(name, key)
    return key
  }
}

class DecryptedFooter extends Footer {
  override readonly isEncrypted = true
  /** What each encrypted chunk has besides what it states, by its position in the footer. */
  readonly #unlocked = new Map<number, StatedChunk>()

  override rawChunk(rowGroup: number, leaf: Leaf): StatedChunk {
    const position = this.rowGroups[rowGroup].chunkPositions[leaf.index]
    return { ...super.rawChunk(rowGroup, leaf), ...this.#unlocked.get(position) }
  }

  /** A key that is missing or wrong spoils only the reads of its columns. */
  async unlock(bytes: Uint8Array, file: FileIdentity, footerKey: Key, keyring: Keyring): Promise<void> {
    const open = async (position: number, rowGroup: number, leaf: Leaf): Promise<StatedChunk> => {
      const { crypto, sealedMeta } = parse(ChunkCrypto, bytes.subarray(position)).value
      if (!crypto) return {}
      const key = crypto.columnKey ? await keyring(crypto.columnKey.keyMetadata, leafName(leaf)) : footerKey
      const cipher = new ChunkCipher(file, key, [rowGroup, leaf.index])
      if (!sealedMeta) return { cipher }
      return { cipher, meta: parse(ColumnMetaData, await cipher.open('column metadata', sealedMeta)).value }
    }
    for (const [rowGroup, { chunkPositions }] of this.rowGroups.entries()) {
      const opening = chunkPositions.slice(0, this.leaves.length).map(async (position, column) => {
        const leaf = this.leaves[column]
        const locked = (error: unknown): StatedChunk => ({ lock: placed(error, { column: leafName(leaf), rowGroup }) })
        this.#unlocked.set(position, await open(position, rowGroup, leaf).catch(locked))
      })
      await Promise.all(opening)
    }
  }
}

/** `stored` is all that lies between the data and the footer's length. */
export async function decryptFooter(
  stored: Uint8Array,
  isSealed: boolean,
  options: DecryptionOptions,
  ...rest: [byteOffset: number, limits: Limits, schemas?: SchemaMemo]
): Promise<Footer> {
  checkDecryption(options)
  if (!isSealed && !tryRead(SignedFooter, stored)) {
    const plain = new Footer(stored, ...rest)
    if (options.allowPlaintext) return plain
    const reason = 'The file is not encrypted, so anyone may have written it. Set decryption.allowPlaintext to read it.'
    throw new ParquetError('DECRYPTION_FAILED', reason)
  }
  const { value: stated, end } = parse(isSealed ? FileCrypto : SignedFooter, stored)
  const file = identityOf(stated, options)
  const keyring = keyringOf(options)
  const footerKey = await keyring(stated.keyMetadata)
  const cipher = new Cipher(file, footerKey)
  const bytes = isSealed ? await cipher.open('footer', stored.subarray(end)) : stored.subarray(0, -SIGNATURE_BYTES)
  if (!isSealed) await cipher.verify(bytes, stored.subarray(-SIGNATURE_BYTES))
  const footer = new DecryptedFooter(bytes, ...rest)
  await footer.unlock(bytes, file, footerKey, keyring)
  return footer
}
