// The short way through a column chunk of which every row is wanted: one fetch, one pass over the headers, one job.

import type { ChunkDecoder, ChunkJob, DecodedChunk } from '../../backend/chunk-contract.js'
import { type DecodedRun, MAX_OFFSET } from '../../backend/contract.js'
import { isDictionaryEncoding, PageType, PhysicalType } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import { isDataPage, readPageHeader } from '../../format/page-header.js'
import { isInList } from '../../format/schema.js'
import type { Lease } from '../../io/fetcher.js'
import { countRequest } from '../../io/source.js'
import { throwIfAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { ignore, type Soon } from '../../support/promises.js'
import { inTurn, isTurnOver, startInTurn } from '../../support/turns.js'
import type { ReadContext } from '../file/context.js'
import { isStrict, type Meter } from './budget.js'
import { wrongRowCount } from './chunk-reader.js'
import { bytesPerLevel } from './claims.js'
import { TooLargeError } from './faults.js'
import { MAX_IMMEDIATE_BYTES, metered, mustBeUtf8, nestingOf, runJob } from './job.js'
import type { LoadedPage } from './page-table.js'
import { PAGES_PER_TURN } from './page-walker.js'

type Decoded = DecodedChunk | undefined
/** A ChunkReader counts its pages itself. */
export type Run = DecodedRun & { dataPageCount?: number }
type LongWay = (lease: Lease) => Promise<DecodedRun>

/** A small chunk's byte arrays can expand a thousandfold, which is no work for the event loop. */
const MAX_IMMEDIATE_EXPANSION = 2 ** 20

const levelCountOf = ({ leaf, meta, rowCount }: Chunk): number => (isInList(leaf) ? meta.levelCount : rowCount)

/** Undefined unless the pages are just as the footer states, which leaves every quirk and fault to the PageWalker. */
async function pagesOf(chunk: Chunk, bytes: Uint8Array): Promise<LoadedPage[] | undefined> {
  const loaded: LoadedPage[] = []
  let levelsLeft = levelCountOf(chunk)
  let usesDictionary = false
  for (let position = 0; levelsLeft > 0; ) {
    // Many fetches end at once, and the walks that follow would be one long stall.
    if (loaded.length % PAGES_PER_TURN === 0 && isTurnOver()) await inTurn(ignore)
    const page = readPageHeader(bytes, position, chunk.byteOffset + position)
    if (!page || page.headerSize + page.storedSize > bytes.length - position) return undefined
    if (isDataPage(page) && page.levelCount > 0) {
      levelsLeft -= page.levelCount
      usesDictionary ||= isDictionaryEncoding(page.encoding)
    } else if (page.type !== PageType.DICTIONARY_PAGE || position > 0) return undefined
    loaded.push({ page, bytes, position: position + page.headerSize })
    position += page.headerSize + page.storedSize
  }
  const isRegular = levelsLeft === 0 && loaded.length > 0 && usesDictionary !== isDataPage(loaded[0].page)
  return isRegular ? loaded : undefined
}

/** Spares the long way fetching the chunk's `bytes` again. */
const holding = (lease: Lease, chunk: Chunk, bytes: Uint8Array): Lease => ({
  notes: lease.notes,
  async fetch(byteOffset, byteLength) {
    const start = byteOffset - chunk.byteOffset
    const isHeld = start >= 0 && start + byteLength <= bytes.length
    return isHeld ? bytes.subarray(start, start + byteLength) : lease.fetch(byteOffset, byteLength)
  },
})

/** Its steps are methods, since V8 drops the optimised code of closures at each full collection. */
export class WholeChunk {
  readonly #context: ReadContext
  readonly #chunk: Chunk
  readonly #batch: Meter
  readonly #longWay: LongWay
  readonly #claimedBytes: number
  readonly #decodeChunk: ChunkDecoder | undefined

  constructor(context: ReadContext, chunk: Chunk, batch: Meter, longWay: LongWay) {
    const { backend, options } = context
    const { limits } = options
    this.#context = context
    this.#chunk = chunk
    this.#batch = batch
    this.#longWay = longWay
    // The levels of the data pages, and as many entries of a dictionary.
    const decodedBytes = chunk.meta.uncompressedSize + 2 * levelCountOf(chunk) * bytesPerLevel(chunk.leaf)
    this.#claimedBytes = Math.ceil(Math.max(decodedBytes, chunk.byteLength))
    // Nearer to a limit, each page has to be checked.
    const isFarFromLimits = this.#claimedBytes <= Math.min(limits.pageBytes, MAX_OFFSET) && !isStrict(limits)
    this.#decodeChunk = isFarFromLimits && backend.codecs.includes(chunk.meta.codec) ? backend.decodeChunk : undefined
  }

  /** Fails only by a rejection. */
  decode(): Soon<Run> {
    try {
      // A row group may have thousands of chunks. Remote ones start together, to be merged.
      const decoded = this.#context.file.source.costs.isRemote ? this.#decode() : startInTurn(() => this.#decode())
      return decoded instanceof Promise ? decoded.catch(error => this.#reject(error)) : decoded
    } catch (error) {
      return this.#reject(error)
    }
  }

  #reject(error: unknown): Promise<never> {
    return Promise.reject(error instanceof TooLargeError ? error : placed(error, placeOf(this.#chunk)))
  }

  #decode(): Soon<Run> {
    const { fetcher, file } = this.#context
    const inMemory = fetcher.peek(this.#chunk.byteOffset, this.#chunk.byteLength)
    if (inMemory) return this.#decodeBytes(inMemory)
    const decoded = this.#decodeChunk && file.source.withDescriptor?.(descriptor => this.#inBackend(descriptor))
    return decoded instanceof Promise ? decoded.then(run => this.#orFetch(run)) : this.#orFetch(decoded)
  }

  #orFetch(decoded: Decoded): Soon<Run> {
    const { byteOffset, byteLength } = this.#chunk
    const { fetcher, stats } = this.#context
    if (!decoded) return fetcher.withLease(async lease => this.#decodeBytes(await lease.fetch(byteOffset, byteLength)))
    countRequest({ traffic: stats }, byteLength)
    return decoded
  }

  #decodeBytes(bytes: Uint8Array): Soon<Run> {
    const decoded = this.#decodeChunk && this.#inBackend(bytes)
    if (decoded instanceof Promise) return decoded.then(run => run ?? this.#byPageTable(bytes))
    return decoded ?? this.#byPageTable(bytes)
  }

  get #byteLimit(): number | undefined {
    return this.#chunk.rowCount > 1 ? this.#context.byteLimit : undefined
  }

  async #byPageTable(bytes: Uint8Array): Promise<Run> {
    const { rowCount } = this.#chunk
    const loaded = await pagesOf(this.#chunk, bytes)
    if (!loaded) return this.#context.fetcher.withLease(lease => this.#longWay(holding(lease, this.#chunk, bytes)))
    const request = { skipRows: 0, rowCount, byteLimit: this.#byteLimit }
    const { startedRows, levels, values, indices } = await startInTurn(() =>
      runJob(this.#context, this.#chunk, loaded, request, this.#batch),
    )
    if (startedRows !== rowCount) throw wrongRowCount(startedRows, rowCount)
    return { startedRows, levels, values, indices, dataPageCount: loaded.length - (isDataPage(loaded[0].page) ? 0 : 1) }
  }

  #inBackend(from: ChunkJob['from']): Soon<Decoded> {
    const { workspace, onThread } = this.#context
    // The bytes or the descriptors of many small chunks may come at once.
    if (this.#claimedBytes <= MAX_IMMEDIATE_BYTES) return startInTurn(() => this.#submit(from, MAX_IMMEDIATE_EXPANSION))
    return workspace.run(this.#claimedBytes, () => onThread(async () => this.#submit(from, MAX_OFFSET)))
  }

  #submit(from: ChunkJob['from'], mostBytes: number): Soon<Decoded> {
    const { leaf, meta, byteOffset, byteLength, rowCount } = this.#chunk
    throwIfAborted(this.#context.signal)
    // Other columns may have filled it meanwhile.
    this.#batch.add(0)
    const decoded = (this.#decodeChunk as ChunkDecoder)({
      from,
      byteOffset,
      byteLength,
      levelCount: levelCountOf(this.#chunk),
      uncompressedSize: meta.uncompressedSize,
      claimedBytes: this.#claimedBytes,
      codec: meta.codec,
      physicalType: PhysicalType[leaf.field.physicalType],
      typeLength: leaf.field.typeLength ?? 0,
      nesting: nestingOf(leaf),
      utf8: mustBeUtf8(leaf, this.#context.options),
      rowCount,
      byteLimit: Math.min(this.#byteLimit ?? mostBytes, mostBytes),
    })
    return decoded instanceof Promise ? decoded.then(run => this.#accept(run)) : this.#accept(decoded)
  }

  #accept(decoded: Decoded): Decoded {
    if (decoded?.startedRows !== this.#chunk.rowCount) return undefined
    return metered(this.#context.options.limits, decoded, this.#batch)
  }
}
