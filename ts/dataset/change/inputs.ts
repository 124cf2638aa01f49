// The old files of a change, with their footers.
import type { DecryptionOptions } from '../../encryption/options.js'
import type { OpenFile } from '../../read/file/context.js'
import { emptyStats } from '../../read/file/stats.js'
import type { ParquetError } from '../../support/errors.js'
import { DEFAULT_LIMITS } from '../../support/limits.js'
import { memberOf } from '../list/discover.js'
import { loadMembers, type Member, type Shared, shareAmongFiles } from '../list/member.js'
import type { Removal, StoredFile } from '../list/store.js'

export type Listed = Member & { path: string }
export type Input = Listed & { file: OpenFile }

/** Undefined for a file that is no Parquet, which is none of ours to change. */
export type FooterLoader = (member: Listed) => Promise<Input | undefined>

export const inputOf = (file: StoredFile): Listed => ({ ...memberOf(file), path: file.path })

export const removalOf = ({ path, file }: Input): Removal => ({ path, version: file.source.version })

export const sharedBy = ({ decryption }: { decryption?: DecryptionOptions }): Shared =>
  shareAmongFiles(DEFAULT_LIMITS, new AbortController().signal, decryption)

export const footerLoader =
  (shared: Shared, signal: AbortSignal | undefined): FooterLoader =>
  async member => {
    const [failure] = await loadMembers([member], shared, { signal, traffic: emptyStats() })
    if (failure && (failure as ParquetError).code !== 'NOT_PARQUET') throw failure
    return member.file && (member as Input)
  }
