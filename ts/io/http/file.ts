// One version of a remote file: its bytes by range, and whether a response still belongs to it.
import { ParquetError } from '../../support/errors.js'
import type { Requester } from '../source.js'
import { type HttpClient, statusError, TransientError } from './client.js'
import { discard } from './exchange.js'

/** What a response tells of the file. A browser hides all but `modified` from another origin, unless it is allowed. */
export interface Version {
  etag: string | undefined
  /** A weak ETag may stay as it is when the bytes change. */
  isStrong?: boolean
  modified: string | undefined
  byteLength: number | undefined
}

/** The server ignores ranges, or applies them to an encoded form of the file. */
export class NoRanges extends Error {}

export const fileChanged = (): ParquetError =>
  new ParquetError('SOURCE_CHANGED', 'The file was replaced on the server while it was being read. Open it again.')

/** S3 may keep `aws-chunked` from the upload, though it stores and sends the plain bytes. */
export const isEncoded = ({ headers }: Response): boolean =>
  !/^(identity|aws-chunked)?$/i.test(headers.get('content-encoding') ?? '')

export function contentLength(response: Response): number | undefined {
  const text = response.headers.get('content-length')
  return text === null || isEncoded(response) ? undefined : Number(text)
}

export function contentRange({
  headers,
}: Response): { first: number; last: number; total: number | undefined } | undefined {
  const match = /^bytes[ =](\d+)-(\d+)\/(\d+|\*)$/i.exec(headers.get('content-range') ?? '')
  if (!match) return undefined
  const [first, last, total] = match.slice(1).map(Number)
  return first > last || last >= total ? undefined : { first, last, total: match[3] === '*' ? undefined : total }
}

/** A browser may hide Content-Range. One that is invalid, or a body of several parts, must not be taken for the range. */
const isPlainRange = (response: Response): boolean =>
  response.headers.has('content-range')
    ? !!contentRange(response)
    : !/^multipart\/byteranges/i.test(response.headers.get('content-type') ?? '')

export function versionOf(response: Response): Version {
  const etag = response.headers.get('etag')
  return {
    etag: etag?.replace(/^W\//, ''),
    isStrong: !!etag && !etag.startsWith('W/'),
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
  let filled = 0
  try {
    await client.readPieces(response, signal, piece => {
      const room = target.length - filled
      target.set(piece.subarray(0, room), filled)
      filled += Math.min(piece.length, room)
      traffic.bytesRead += piece.length
      // Reading on to the end of the stream lets the connection be used again.
      return piece.length <= room
    })
  } catch (error) {
    if (filled === 0 || !(error instanceof TransientError)) throw error
  }
  return filled
}

export function checkPartial(response: Response, byteOffset: number, version: Version): void {
  try {
    if (response.status === 416 || response.status === 404) throw fileChanged()
    if (!response.ok) throw statusError(response)
    if (response.status !== 206 || isEncoded(response) || !isPlainRange(response)) throw new NoRanges()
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
  if ((known.isStrong && seen.isStrong) || isSettled) return 'version'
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
