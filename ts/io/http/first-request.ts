// Learns a remote file's size and reads its end, in as few round trips as the server allows. HEAD is never used,
// since a presigned URL refuses it.

import { type Requester, TAIL_BYTES } from '../source.js'
import { type HttpClient, statusError, TransientError } from './client.js'
import { discard } from './exchange.js'
import {
  checkPartial,
  contentLength,
  contentRange,
  isEncoded,
  NoRanges,
  readBody,
  readRange,
  type Version,
  versionOf,
} from './file.js'

export interface Opened {
  version: Version
  byteLength: number
  tail: Uint8Array
}

/** How servers refuse a form of range, or any range of an empty file. */
const RANGE_REFUSALS = [400, 416, 501]

function request(client: HttpClient, range: string | undefined, requester: Requester): Promise<Response> {
  return client.withRetries(() => {
    requester.traffic.requests++
    return client.request(range, requester.signal)
  }, requester.signal)
}

function tryOnce(client: HttpClient, range: string, requester: Requester): Promise<Response | undefined> {
  requester.traffic.requests++
  return client
    .request(range, requester.signal)
    .catch(error => (error instanceof TransientError ? undefined : Promise.reject(error)))
}

/** Reads the file's last bytes, starting with those of `response` if it has them. */
export async function withTail(
  client: HttpClient,
  response: Response | undefined,
  version: Version,
  byteLength: number,
  requester: Requester,
): Promise<Opened> {
  if (!Number.isSafeInteger(byteLength)) throw new NoRanges()
  const tail = new Uint8Array(Math.min(byteLength, TAIL_BYTES))
  let filled = 0
  try {
    if (response) filled = await readBody(client, response, tail, requester)
  } catch (error) {
    if (!(error instanceof TransientError)) throw error
  }
  await readRange(client, version, byteLength - tail.length + filled, tail.subarray(filled), requester)
  return { version, byteLength, tail }
}

/** One round trip. Undefined if the server will not have it. */
async function openBySuffix(client: HttpClient, requester: Requester): Promise<Opened | undefined> {
  const suffix = `-${TAIL_BYTES}`
  // In a page, the URL may redirect to another origin that refuses the preflight, so this is tried only once.
  const response = await (client.isInBrowser ? tryOnce : request)(client, suffix, requester)
  if (!response) return undefined
  const range = contentRange(response)
  const byteLength = response.status === 200 ? contentLength(response) : range?.total
  if (!response.ok || byteLength === undefined || isEncoded(response)) {
    discard(response)
    if (response.ok || RANGE_REFUSALS.includes(response.status)) return undefined
    throw statusError(response)
  }
  // Azure ignores a suffix range and honours any other.
  const hasTail = (range?.first ?? 0) === Math.max(byteLength - TAIL_BYTES, 0)
  if (!hasTail) discard(response)
  return withTail(client, hasTail ? response : undefined, { ...versionOf(response), byteLength }, byteLength, requester)
}

/** The headers of a response whose body is not wanted. */
async function measure(client: HttpClient, range: string | undefined, requester: Requester): Promise<Response> {
  const response = await request(client, range, requester)
  discard(response)
  if (RANGE_REFUSALS.includes(response.status) || isEncoded(response)) throw new NoRanges()
  if (!response.ok) throw statusError(response)
  return response
}

/** Two round trips, with only such ranges as need no preflight, and only such headers as every origin may see. */
async function openByLength(client: HttpClient, requester: Requester): Promise<Opened> {
  const first = await measure(client, '0-', requester)
  const version = versionOf(first)
  if (version.byteLength !== undefined) return withTail(client, undefined, version, version.byteLength, requester)

  const byteLength = contentLength(first)
  if (!byteLength) throw new NoRanges()
  // That length is the file's unless the server cut the range short, which an open range near its end brings out.
  const start = Math.max(byteLength - TAIL_BYTES, 1)
  const second = await request(client, `${Math.min(start, byteLength - 1)}-`, requester)
  checkPartial(second, Math.min(start, byteLength - 1), version)
  const isTheEnd = contentLength(second) === byteLength - start
  if (isTheEnd && byteLength > TAIL_BYTES) return withTail(client, second, version, byteLength, requester)
  discard(second)
  const trueLength = isTheEnd ? byteLength : contentLength(await measure(client, undefined, requester))
  return withTail(client, undefined, version, trueLength ?? Number.NaN, requester)
}

/** Throws NoRanges if the file can only be had whole. */
export async function openRemote(client: HttpClient, requester: Requester): Promise<Opened> {
  // From another origin a suffix range needs a preflight, which costs a round trip and is often refused.
  const opened = client.isCrossOrigin ? undefined : await openBySuffix(client, requester)
  return opened ?? openByLength(client, requester)
}
