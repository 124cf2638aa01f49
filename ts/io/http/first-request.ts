// Learns a remote file's size and reads its end, in as few round trips as the server allows.

import { type Requester, TAIL_BYTES } from '../source.js'
import { type HttpClient, statusError, TransientError } from './client.js'
import { discard } from './exchange.js'
import {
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
export const RANGE_REFUSALS = [400, 416, 501]

export function request(client: HttpClient, range: string | undefined, requester: Requester): Promise<Response> {
  return client.withRetries(() => {
    requester.traffic.requests++
    return client.request(range, requester.signal)
  }, requester.signal)
}

export function tryOnce(
  client: HttpClient,
  range: string,
  requester: Requester,
  method?: 'HEAD',
): Promise<Response | undefined> {
  requester.traffic.requests++
  return client
    .request(range, requester.signal, method)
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
export async function openBySuffix(client: HttpClient, requester: Requester): Promise<Opened | undefined> {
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
