// Opens a remote file without a suffix range: its length first, and then its end.
import { settleAll } from '../../support/promises.js'
import { type Requester, TAIL_BYTES } from '../source.js'
import { type HttpClient, statusError } from './client.js'
import { discard } from './exchange.js'
import { checkPartial, contentLength, isEncoded, NoRanges, type Version, versionOf } from './file.js'
import { type Opened, RANGE_REFUSALS, request, tryOnce, withTail } from './first-request.js'

/** A server that sends so many does not cut ranges to the tail's length, which would make any place look like the end. */
const FIRST_BYTES = TAIL_BYTES + 1

/** The headers of a response whose body is not wanted. */
async function measure(client: HttpClient, range: string | undefined, requester: Requester): Promise<Response> {
  const response = await request(client, range, requester)
  discard(response)
  if (RANGE_REFUSALS.includes(response.status) || isEncoded(response)) throw new NoRanges()
  if (!response.ok) throw statusError(response)
  return response
}

/** As many as a browser sends to one host at once over HTTP/1.1. */
const PROBES_PER_ROUND = 6
/** While no offset is known to be past the end, each probe is this many times as far as the one before. */
const PROBE_GROWTH = 8
const MAX_WASTED_BYTES = 2 ** 19
const MAX_PROBED_OFFSET = 2 ** 50

/** A refusal often lacks the header that lets a page see it, so a failure counts as one. */
async function hasByteAt(client: HttpClient, byteOffset: number, requester: Requester): Promise<boolean> {
  const response = await tryOnce(client, `${byteOffset}-${byteOffset}`, requester)
  if (response) discard(response)
  return response?.status === 206 && contentLength(response) === 1
}

/** An offset that is in the file and near its end, found by asking for single bytes. */
async function offsetNearEnd(client: HttpClient, requester: Requester): Promise<number> {
  let [inside, outside] = [TAIL_BYTES - 1, Number.POSITIVE_INFINITY]
  while (outside - inside > MAX_WASTED_BYTES && inside < MAX_PROBED_OFFSET) {
    const growth = Number.isFinite(outside) ? (outside / inside) ** (1 / (PROBES_PER_ROUND + 1)) : PROBE_GROWTH
    const offsets = Array.from({ length: PROBES_PER_ROUND }, (_, i) =>
      Math.min(Math.floor(inside * growth ** (i + 1)), MAX_PROBED_OFFSET),
    )
    const found = await settleAll(offsets.map(offset => hasByteAt(client, offset, requester)))
    const last = found.lastIndexOf(true)
    inside = offsets[last] ?? inside
    outside = offsets[last + 1] ?? outside
  }
  return inside
}

/** Undefined where HEAD is refused, as by presigned URLs, or states a length at which the file does not end. */
async function openByHead(client: HttpClient, version: Version, requester: Requester): Promise<Opened | undefined> {
  const head = await tryOnce(client, '0-', requester, 'HEAD')
  const byteLength = head?.ok ? contentLength(head) : undefined
  if (!byteLength || byteLength <= TAIL_BYTES) return undefined
  const start = byteLength - TAIL_BYTES
  // The range has one byte more than the tail, which only a longer file can send.
  const tail = await tryOnce(client, `${start}-${byteLength}`, requester)
  if (tail?.status === 206 && contentLength(tail) === TAIL_BYTES) {
    checkPartial(tail, start, version)
    return withTail(client, tail, version, byteLength, requester)
  }
  if (tail) discard(tail)
  return undefined
}

/**
 * Where Content-Range is hidden, only an open range tells the length. Megabytes of a body are sent before a cancel
 * arrives, so that range starts near the end.
 */
async function hiddenLength(client: HttpClient, requester: Requester): Promise<number | undefined> {
  const start = await offsetNearEnd(client, requester)
  const rest = await measure(client, `${start}-`, requester)
  const byteLength = contentLength(rest)
  return byteLength && rest.status === 206 ? start + byteLength : byteLength
}

/** With only such ranges as need no preflight, and only such headers as every origin may see. */
export async function openByLength(client: HttpClient, requester: Requester): Promise<Opened> {
  const first = await measure(client, `0-${FIRST_BYTES - 1}`, requester)
  const version = versionOf(first)
  if (version.byteLength !== undefined) return withTail(client, undefined, version, version.byteLength, requester)

  const sent = contentLength(first)
  const opened = sent === FIRST_BYTES && client.isCrossOrigin && (await openByHead(client, version, requester))
  if (opened) return opened
  const byteLength = sent === FIRST_BYTES ? await hiddenLength(client, requester) : sent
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
