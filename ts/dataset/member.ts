import { unlessAborted } from '../abort.js'
import type { DecryptionOptions } from '../encryption/options.js'
import { placed } from '../errors.js'
import type { Footer, SchemaMemo } from '../format/footer.js'
import type { ByteSource, Requester } from '../io/source.js'
import type { Limits } from '../limits.js'
import { ignore, settleAll } from '../promises.js'
import type { IndexCache } from '../read/cache.js'
import type { OpenFile } from '../read/context.js'
import { loadFooter } from '../read/load-footer.js'
import { inTurn, isTurnOver } from '../turns.js'
import type { PartitionText } from './partitions.js'

const CONCURRENT_FOOTERS = 32

/** One file of a dataset. */
export interface Member {
  /** Holds no secret. */
  name: string
  /** By which another process can open it, if it can. */
  location: string | undefined
  partition: PartitionText
  open(requester: Requester): Promise<ByteSource>
  /** Once its footer is known. */
  file?: OpenFile
  /** What a summary file says of it. */
  summary?: { footer: Footer; rowGroups: number[] }
  /** For a split: only these row groups, of a file that must still be this long. */
  share?: { start: number; end: number; byteLength: number }
}

/** What the files of one dataset have in common. */
export interface Shared {
  limits: Limits
  decryption: DecryptionOptions | undefined
  cache: IndexCache
  schemas: SchemaMemo
  /** How much more of small files may stay in memory, which spares opening them twice. */
  spareBytes: number
  closed: AbortSignal
}

async function load(member: Member, shared: Shared, requester: Requester): Promise<void> {
  const { cache, schemas, closed } = shared
  const source = await member.open(requester)
  shared.spareBytes -= source.whole?.length ?? 0
  const keepsWhole = !!source.whole && shared.spareBytes >= 0
  try {
    const footer = await loadFooter(source, requester, shared, schemas, keepsWhole)
    member.file ??= { source, footer, cache: cache.forAnotherFile(), closed, close: () => source.close() }
  } finally {
    // It opens itself again for each later read.
    if (!keepsWhole) await source.rest?.()
  }
}

/** Loads the footers that are not known yet, a bounded number at a time. Returns the failures, in order. */
export async function loadMembers(members: Member[], shared: Shared, requester: Requester): Promise<Error[]> {
  const pending = members.filter(member => !member.file)
  const failures: Error[] = []
  let next = 0
  const work = async (): Promise<void> => {
    while (next < pending.length && !requester.signal?.aborted) {
      const index = next++
      try {
        await load(pending[index], shared, requester)
      } catch (error) {
        failures[index] = placed(error, { source: pending[index].name })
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
