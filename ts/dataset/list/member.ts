import { folders } from '#folders'
import type { DecryptionOptions } from '../../encryption/options.js'
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import type { Leaf, Renamer } from '../../format/schema.js'
import { isUrl } from '../../io/location.js'
import type { ByteSource, Requester } from '../../io/source.js'
import type { Summary } from '../../plan/bounds.js'
import type { Test } from '../../plan/condition.js'
import { IndexCache } from '../../read/file/cache.js'
import type { OpenFile } from '../../read/file/context.js'
import { loadFooter } from '../../read/file/load-footer.js'
import { unlessAborted } from '../../support/abort.js'
import { ParquetError, placed } from '../../support/errors.js'
import type { Limits } from '../../support/limits.js'
import { ignore, settleAll } from '../../support/promises.js'
import { inTurn, isTurnOver } from '../../support/turns.js'
import { type Deletions, deletionsOf } from './deletions.js'
import type { PartitionText } from './partitions.js'
import { SharedSchemas } from './shared-schemas.js'

const CONCURRENT_FOOTERS = 32
/** Local files hold no descriptor once they are open, and those that are opened together are read in few calls. */
const LOCAL_BURST = 256

/** One file of a dataset. */
export interface Member {
  /** Holds no secret. */
  name: string
  /** By which another process can open it, if it can. */
  location: string | undefined
  /** Whether it is on another server than its table, so that no headers go with its requests. */
  isForeign?: boolean
  partition: PartitionText
  /**
   * A table's partition values: by top-level column, the value of every row, whatever the file holds. Each is null or in a
   * form that both a write and a filter take. Files with equal values should share one map, since work is done once for each.
   */
  constants?: ReadonlyMap<string, unknown>
  /** What a table's log says of it. `rowCount` includes the deleted rows. */
  stated?: { byteLength?: number; rowCount?: number; deletedRowCount?: number }
  open(requester: Requester): Promise<ByteSource>
  /** What is known of a column of the dataset without opening the file. The bounds are keys of the dataset's type. */
  boundsOf?(leaf: Leaf): Summary | undefined
  /** False if a hidden partition, such as a bucket, shows that no row passes. `test` is of a column of the dataset. */
  mayPass?(test: Test): boolean
  /** The numbers of the rows that no read may give. Called when the file is first opened, with the footer's count. */
  loadDeletedRows?(requester: Requester, rowCount: number): Promise<ArrayLike<number>>
  /** Throws if the file's own columns would be misread. Called when it is first opened. */
  checkStored?(fields: Field[]): void
  /** What `loadDeletedRows` gave, or a split says. It is set before `file` is. */
  deletions?: Deletions
  /** Whether a listing found it. If it is gone then, the dataset has changed. */
  isListed?: boolean
  /** Set in place of `file` if it has no bytes, as a writer that was killed leaves it. */
  isEmpty?: boolean
  /** Once its footer is known. */
  file?: OpenFile
  /** What a summary file says of it. */
  summary?: { footer: Footer; rowGroups: number[] }
  /** For a split: only these row groups, of a file that must still be this long. */
  share?: { start: number; end: number; byteLength: number }
}

/** Without its deleted rows. */
export const rowCountOf = ({ file, deletions }: { file: OpenFile; deletions?: Deletions }): number =>
  file.footer.rowCount - (deletions?.rowCount ?? 0)

/** Likewise, from its footer or else from a table's log. */
export function knownRowCount({ file, deletions, stated, loadDeletedRows }: Member): number | undefined {
  if (file) return rowCountOf({ file, deletions })
  const deleted = loadDeletedRows ? stated?.deletedRowCount : 0
  return stated?.rowCount === undefined || deleted === undefined ? undefined : stated.rowCount - deleted
}

/** What the files of one dataset have in common. */
export interface Shared {
  limits: Limits
  decryption: DecryptionOptions | undefined
  cache: IndexCache
  schemas: SharedSchemas
  /** Whether the files and their columns were stated, and not found. */
  isStated?: boolean
  /** Applied to each footer as it is loaded. */
  renamer?: Renamer
  /** How much more of small files may stay in memory, which spares opening them twice. */
  spareBytes: number
  closed: AbortSignal
}

export function shareAmongFiles(limits: Limits, closed: AbortSignal, decryption?: DecryptionOptions): Shared {
  return {
    decryption,
    limits,
    closed,
    cache: new IndexCache(limits.cacheBytes),
    schemas: new SharedSchemas(),
    spareBytes: limits.cacheBytes,
  }
}

function closeSource(this: OpenFile): Promise<void> {
  return this.source.close()
}

async function load(
  member: Member,
  source: ByteSource,
  shared: Shared,
  requester: Requester,
  maxKeptBytes: number,
): Promise<void> {
  const { cache, schemas, closed } = shared
  const keepsWhole = !!source.whole && source.byteLength <= Math.min(maxKeptBytes, shared.spareBytes)
  if (keepsWhole) shared.spareBytes -= source.byteLength
  try {
    // A summary, a split or a stated list has seen rows in it, so its being empty is damage.
    member.isEmpty = source.byteLength === 0 && !member.summary && !member.share && !shared.isStated
    if (member.isEmpty) return await source.close()
    const footer = await loadFooter(source, requester, shared, schemas, keepsWhole)
    member.checkStored?.(footer.schema.fields)
    if (member.loadDeletedRows)
      member.deletions = deletionsOf(footer, await member.loadDeletedRows(requester, footer.rowCount))
    member.file ??= { source, footer, cache: cache.forAnotherFile(), closed, close: closeSource }
  } finally {
    // It opens itself again for each later read.
    if (!keepsWhole) await source.suspend?.()
  }
}

function failureOf({ name, isListed, share }: Member, cause: unknown): Error {
  if ((cause as ParquetError).code !== 'NOT_FOUND' || !(isListed || share)) return placed(cause, { source: name })
  const reason = 'The file has been removed since the dataset was listed. Open the dataset again.'
  return new ParquetError('SOURCE_CHANGED', reason, { source: name, cause })
}

const isLocal = ({ location }: Member): boolean => !!folders && location !== undefined && !isUrl(location)

/** Gives a function that opens each of `members`, which must be asked for in order. Local ones are opened ahead. */
function openerOf(members: Member[], requester: Requester): (index: number) => Promise<ByteSource> {
  if (!members.every(isLocal)) return index => members[index].open(requester)
  const ahead: Promise<ByteSource>[] = []
  return index => {
    if (ahead.length <= LOCAL_BURST / 2) {
      const start = index + ahead.length
      for (const member of members.slice(start, start + LOCAL_BURST)) {
        const opening = member.open(requester)
        // Its failure is reported when its turn comes, or never after an abort.
        opening.catch(ignore)
        ahead.push(opening)
      }
    }
    return ahead.shift() as Promise<ByteSource>
  }
}

/** Loads the footers that are not known yet, a bounded number at a time. Returns the failures, in order. */
export async function loadMembers(members: Member[], shared: Shared, requester: Requester): Promise<Error[]> {
  const pending = members.filter(member => !member.file && !member.isEmpty)
  const failures: Error[] = []
  const open = openerOf(pending, requester)
  // If fewer than half of such files would fit, keeping them would take all the room and save little time.
  const maxKeptBytes = (2 * shared.spareBytes) / pending.length
  let next = 0
  const work = async (): Promise<void> => {
    while (next < pending.length && !requester.signal?.aborted) {
      const index = next++
      try {
        await load(pending[index], await open(index), shared, requester, maxKeptBytes)
      } catch (error) {
        failures[index] = failureOf(pending[index], error)
      }
      if (isTurnOver()) await inTurn(ignore)
    }
  }
  await unlessAborted(
    settleAll(Array.from({ length: Math.min(CONCURRENT_FOOTERS, pending.length) }, work)),
    requester.signal,
  )
  return failures.filter(Boolean)
}
