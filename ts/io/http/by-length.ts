// Opens a remote file without a suffix range: its length first, and then its end.
import { type Requester, TAIL_BYTES } from '../source.js'
import { type HttpClient, statusError } from './client.js'
import { discard } from './exchange.js'
import { checkPartial, contentLength, isEncoded, NoRanges, versionOf } from './file.js'
import { type Opened, RANGE_REFUSALS, request, tryOnce, withTail } from './first-request.js'

/** The headers of a response whose body is not wanted. */
async function measure(client: HttpClient, range: string | undefined, requester: Requester): Promise<Response> {
  const response = await request(client, range, requester)
  discard(response)
  if (RANGE_REFUSALS.includes(response.status) || isEncoded(response)) throw new NoRanges()
  if (!response.ok) throw statusError(response)
  return response
}

/**
 * Where Content-Range is hidden, only an open range tells the length. Megabytes of its body are sent before a cancel
 * arrives, so a GET is kept for servers that refuse HEAD, as presigned URLs do.
 */
async function hiddenLength(client: HttpClient, requester: Requester): Promise<number | undefined> {
  const head = client.isCrossOrigin ? await tryOnce(client, '0-', requester, 'HEAD') : undefined
  const stated = head?.ok ? contentLength(head) : undefined
  return stated && stated >= TAIL_BYTES ? stated : contentLength(await measure(client, '0-', requester))
}

/** With only such ranges as need no preflight, and only such headers as every origin may see. */
export async function openByLength(client: HttpClient, requester: Requester): Promise<Opened> {
  const first = await measure(client, `0-${TAIL_BYTES - 1}`, requester)
  const version = versionOf(first)
  if (version.byteLength !== undefined) return withTail(client, undefined, version, version.byteLength, requester)

  const sent = contentLength(first)
  const byteLength = sent === TAIL_BYTES ? await hiddenLength(client, requester) : sent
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
