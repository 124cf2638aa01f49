import { areEqual } from '../../support/bytes.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import { blobSource } from '../memory.js'
import { type ByteSource, REMOTE_COSTS, type Requester } from '../source.js'
import { type ClientOptions, HttpClient, TransientError } from './client.js'
import {
  checkPartial,
  checkVersion,
  contentLength,
  fileChanged,
  NoRanges,
  type Proof,
  proofOf,
  readBody,
  readRange,
} from './file.js'
import { type Opened, openBySuffix } from './first-request.js'

const MAX_CONCURRENT_REQUESTS = 32
const COMPARED_BYTES = 4096

const loadByLength = lazy(() => import('./by-length.js'))
const loadDownload = lazy(() => import('./download.js'))

/** Bytes that were downloaded were counted then. */
function downloadedSource(blob: Blob, name: string): ByteSource {
  const source = blobSource(blob)
  const read: ByteSource['read'] = (byteOffset, target, { signal }) =>
    source.read(byteOffset, target, { signal, traffic: { bytesRead: 0, requests: 0 } })
  return { ...source, name, read }
}

class RangeSource implements ByteSource {
  readonly name: string
  readonly byteLength: number
  readonly costs = REMOTE_COSTS
  readonly #client: HttpClient
  readonly #opened: Opened
  readonly #inSlot = limitConcurrency(MAX_CONCURRENT_REQUESTS)
  readonly #oneAtATime = limitConcurrency(1)
  readonly #proof: Proof
  readonly #confirming = new Map<Requester, Promise<void>>()
  #whole: ByteSource | undefined
  #receivedCount = 0
  #confirmedCount = 0

  constructor(client: HttpClient, opened: Opened) {
    this.name = client.name
    this.byteLength = opened.byteLength
    this.#client = client
    this.#opened = opened
    this.#proof = proofOf(opened.version, opened.version)
  }

  async read(byteOffset: number, target: Uint8Array, requester: Requester): Promise<void> {
    const { tail, version } = this.#opened
    const tailOffset = this.byteLength - tail.length
    const front = target.subarray(0, Math.max(tailOffset - byteOffset, 0))
    const inTail = byteOffset + front.length - tailOffset
    if (front.length < target.length)
      target.set(tail.subarray(inTail, inTail + target.length - front.length), front.length)
    if (front.length === 0) return
    try {
      if (this.#whole) throw new NoRanges()
      const reading = this.#inSlot(() => readRange(this.#client, version, byteOffset, front, requester))
      // Where the size is known, only a file of the very same size is left to catch: not worth a round trip of its own.
      await settleAll<unknown>([reading, this.#proof === 'size' && this.#confirmAlongside(requester)])
      const proofs = await reading
      if (proofs.has('none') || (proofs.has('size') && this.#proof === 'version'))
        await this.#confirmUnchanged(requester)
    } catch (error) {
      if (!(error instanceof NoRanges)) throw error
      await (await this.#download(requester)).read(byteOffset, front, requester)
    }
  }

  async suspend(): Promise<void> {
    this.#opened.tail = this.#opened.tail.slice(-COMPARED_BYTES)
  }

  async close(): Promise<void> {
    this.#whole = undefined
  }

  /** For a server that stops honouring ranges midway, as a cache does on a miss. */
  #download(requester: Requester): Promise<ByteSource> {
    return this.#oneAtATime(async () => {
      if (!this.#whole) {
        const { download } = await loadDownload()
        const { blob, version } = await download(this.#client, requester)
        checkVersion({ ...this.#opened.version, byteLength: this.byteLength }, version)
        const { tail } = this.#opened
        if (!areEqual(new Uint8Array(await blob.slice(-tail.length).arrayBuffer()), tail)) throw fileChanged()
        this.#whole = downloadedSource(blob, this.name)
      }
      return this.#whole
    })
  }

  #confirmAlongside(requester: Requester): Promise<void> {
    const running =
      this.#confirming.get(requester) ??
      this.#confirmUnchanged(requester).finally(() => this.#confirming.delete(requester))
    this.#confirming.set(requester, running)
    return running
  }

  /** Asks for the file's end again, which shows a new size or footer. One answer serves all that came before it. */
  #confirmUnchanged(requester: Requester): Promise<void> {
    const ticket = ++this.#receivedCount
    const expected = this.#opened.tail.subarray(-COMPARED_BYTES)
    /** Returns how many bytes it compared, since a server may send fewer than were asked for. */
    const compare = async (rest: Uint8Array): Promise<number> => {
      const start = this.byteLength - rest.length
      requester.traffic.requests++
      const response = await this.#client.request(`${start}-`, requester.signal)
      checkPartial(response, start, this.#opened.version)
      const seen = new Uint8Array(rest.length + 1)
      const byteLength = await readBody(this.#client, response, seen, requester)
      if (byteLength === 0) throw new TransientError('the server sent an empty range')
      const isLonger = (contentLength(response) ?? 0) > rest.length
      if (isLonger || !areEqual(seen.subarray(0, byteLength), rest.subarray(0, byteLength))) throw fileChanged()
      return byteLength
    }
    return this.#oneAtATime(async () => {
      if (ticket <= this.#confirmedCount) return
      const covered = this.#receivedCount
      for (let compared = 0; compared < expected.length; )
        compared += await this.#client.withRetries(() => compare(expected.subarray(compared)), requester.signal)
      this.#confirmedCount = covered
    })
  }
}

/** Throws NoRanges if the file can only be had whole. */
export async function openRemote(client: HttpClient, requester: Requester): Promise<Opened> {
  // From another origin a suffix range needs a preflight, which costs a round trip and is often refused.
  const opened = client.isCrossOrigin ? undefined : await openBySuffix(client, requester)
  return opened ?? (await loadByLength()).openByLength(client, requester)
}

async function openEitherWay(client: HttpClient, requester: Requester, open: typeof openRemote): Promise<ByteSource> {
  try {
    if (client.mayHaveRanges) return new RangeSource(client, await open(client, requester))
  } catch (error) {
    if (!(error instanceof NoRanges)) throw error
  }
  const { download } = await loadDownload()
  return downloadedSource((await download(client, requester)).blob, client.name)
}

export function openHttp(
  url: URL,
  options: ClientOptions,
  requester: Requester,
  open = openRemote,
): Promise<ByteSource> {
  const client = new HttpClient(url, options)
  return openEitherWay(client, requester, open).catch(error => Promise.reject(placed(error, { source: client.name })))
}
