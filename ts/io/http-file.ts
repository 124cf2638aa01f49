// One version of a remote file: its bytes by range, and whether a response still belongs to it.
import { ParquetError } from '../errors.js'
import { discard, type HttpClient, statusError, TransientError } from './http-client.js'
import type { Requester } from './source.js'

/** What a response tells of the file. A browser hides all but `modified` from another origin, unless it is allowed. */
export interface Version {
  etag: string | undefined
  modified: string | undefined
  byteLength: number | undefined
}

/** The server ignores ranges, or applies them to an encoded form of the file. */
export class NoRanges extends Error {}

export const fileChanged = (): ParquetError =>
  new ParquetError('SOURCE_CHANGED', 'The file was replaced on the server while it was being read. Open it again.')

export const isEncoded = ({ headers }: Response): boolean =>
  !['identity', '', null].includes(headers.get('content-encoding'))

export function contentLength(response: Response): number | undefined {
  const text = response.headers.get('content-length')
  return text === null || isEncoded(response) ? undefined : Number(text)
}

export function contentRange({
  headers,
}: Response): { first: number; last: number; total: number | undefined } | undefined {
  const match = /^bytes[ =](\d+)-(\d+)\/(\d+|\*)$/i.exec(headers.get('content-range') ?? '')
  if (!match) return undefined
  return { first: Number(match[1]), last: Number(match[2]), total: match[3] === '*' ? undefined : Number(match[3]) }
}

export function versionOf(response: Response): Version {
  return {
    etag: response.headers.get('etag')?.replace(/^W\//, ''),
    modified: response.headers.get('last-modified') ?? undefined,
    byteLength: contentRange(response)?.total,
  }
}

export function checkVersion(known: Version, seen: Version): void {
  const differs = (key: keyof Version): boolean =>
    known[key] !== undefined && seen[key] !== undefined && known[key] !== seen[key]
  // Mirrors of one file agree on its ETag, but not always on its date.
  if (differs('byteLength') || differs(known.etag && seen.etag ? 'etag' : 'modified')) throw fileChanged()
}

/** Copies the body to `target` until either ends, and returns how much came. A body that breaks off counts too. */
export async function readBody(
  client: HttpClient,
  response: Response,
  target: Uint8Array,
  { signal, traffic }: Requester,
): Promise<number> {
  const reader = response.body?.getReader()
  let filled = 0
  try {
    while (reader) {
      // Reading on to the end of the stream lets the connection be used again.
      const { done, value } = await client.overNetwork(() => reader.read(), signal)
      if (done) break
      const room = target.length - filled
      target.set(value.subarray(0, room), filled)
      filled += Math.min(value.length, room)
      traffic.bytesRead += value.length
      if (value.length > room) break
    }
  } catch (error) {
    if (filled === 0 || !(error instanceof TransientError)) throw error
  } finally {
    reader?.cancel().catch(() => {})
  }
  return filled
}

export function checkPartial(response: Response, byteOffset: number, version: Version): void {
  try {
    if (response.status === 416 || response.status === 404) throw fileChanged()
    if (!response.ok) throw statusError(response)
    if (response.status !== 206 || isEncoded(response)) throw new NoRanges()
    checkVersion(version, versionOf(response))
    if ((contentRange(response)?.first ?? byteOffset) !== byteOffset) throw new NoRanges()
  } catch (error) {
    discard(response)
    throw error
  }
}

/** How far the headers of a response show that it is of the version that was opened. */
export type Proof = 'version' | 'size' | 'none'

/** A date tells versions apart only if it is older than any error of the two clocks. */
const SETTLED_MILLISECONDS = 600_000

/** For versions that `checkVersion` has passed. */
export function proofOf(known: Version, seen: Version): Proof {
  const isSettled = known.modified && Date.parse(seen.modified ?? '') < Date.now() - SETTLED_MILLISECONDS
  if ((known.etag && seen.etag) || isSettled) return 'version'
  return seen.byteLength === undefined ? 'none' : 'size'
}

/**
 * Fills `target`, and returns the proof of each response. A server may answer with less than was asked for, so each
 * request goes on where the last ended.
 */
export async function readRange(
  client: HttpClient,
  version: Version,
  byteOffset: number,
  target: Uint8Array,
  requester: Requester,
): Promise<Set<Proof>> {
  const proofs = new Set<Proof>()
  const attempt = async (start: number, rest: Uint8Array): Promise<number> => {
    requester.traffic.requests++
    const response = await client.request(`${start}-${start + rest.length - 1}`, requester.signal)
    checkPartial(response, start, version)
    proofs.add(proofOf(version, versionOf(response)))
    const range = contentRange(response)
    const byteLength = await readBody(client, response, rest.subarray(0, range && range.last + 1 - start), requester)
    if (byteLength === 0) throw new TransientError('the server sent an empty range')
    return byteLength
  }
  for (let filled = 0; filled < target.length; ) {
    filled += await client.withRetries(() => attempt(byteOffset + filled, target.subarray(filled)), requester.signal)
  }
  return proofs
}

/** The last resort. A Blob, because a browser can keep a large one on disk. */
export function download(
  client: HttpClient,
  { signal, traffic }: Requester,
): Promise<{ blob: Blob; version: Version }> {
  const attempt = async (): Promise<{ blob: Blob; version: Version }> => {
    traffic.requests++
    const response = await client.request(undefined, signal)
    if (response.status !== 200) {
      discard(response)
      throw statusError(response)
    }
    const blob = await client.overNetwork(() => response.blob(), signal)
    traffic.bytesRead += blob.size
    // Servers give an encoded file an ETag of its own.
    const { etag, modified } = versionOf(response)
    return { blob, version: { etag: isEncoded(response) ? undefined : etag, modified, byteLength: blob.size } }
  }
  return client.withRetries(attempt, signal)
}
