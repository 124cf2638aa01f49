import type { DecryptionOptions, EncryptionOptions } from '../../encryption/options.js'
import type { Footer } from '../../format/footer.js'
import { leafName } from '../../format/schema.js'
import { ColumnFinder } from '../../plan/projection.js'
import { ParquetError } from '../../support/errors.js'
import { flag, type Rules, secretObject } from '../../support/validate.js'

export interface RewriteOptions {
  /** For the input. */
  decryption?: DecryptionOptions
  /** Lets what was encrypted in the input be plain in the output. */
  dropEncryption?: boolean
}

export const REWRITE_RULES: Rules<RewriteOptions> = { decryption: secretObject, dropEncryption: flag }

/** Throws if a rewrite would leave plain, unasked, anything that `footer`'s file encrypts. */
export function keepEncrypted(
  footer: Footer,
  { encryption, dropEncryption }: RewriteOptions & { encryption?: EncryptionOptions },
  source?: string,
): void {
  if (!footer.isEncrypted || dropEncryption) return
  if (!encryption) {
    const reason = 'The input is encrypted, and the output would not be. Pass encryption, or set dropEncryption.'
    throw new ParquetError('ENCRYPTED', reason, { source })
  }
  if (!encryption.columns) return
  const finder = new ColumnFinder(footer)
  const covered = new Set(Object.keys(encryption.columns).flatMap(name => finder.find(name).leaves))
  const bared = footer.leaves.find(
    leaf => !covered.has(leaf) && footer.rowGroups.some((_, group) => footer.rawChunk(group, leaf).cryptoMetadata),
  )
  if (!bared) return
  const reason = 'This column is encrypted, and would not stay so. Add it to encryption.columns, or set dropEncryption.'
  throw new ParquetError('ENCRYPTED', reason, { source, column: leafName(bared) })
}
