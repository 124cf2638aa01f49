// Answers requests for the bytes of one source.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import type { ByteSource, Requester } from '../../io/source.js'

const PIECE_BYTES = 2 ** 22

export const requesterFor = (signal?: AbortSignal): Requester => ({ signal, traffic: { bytesRead: 0, requests: 0 } })

/** `end` is exclusive. Undefined for anything but a single range, which HTTP lets a server answer with the whole. */
function parseRange(header: string | undefined, byteLength: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (first) return { start: Number(first), end: last ? Math.min(Number(last) + 1, byteLength) : byteLength }
  return last ? { start: Math.max(byteLength - Number(last), 0), end: byteLength } : undefined
}

export async function sendRange(
  source: ByteSource,
  etag: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { byteLength } = source
  const isSameVersion = (request.headers['if-range'] ?? etag) === etag
  const range = isSameVersion ? parseRange(request.headers.range, byteLength) : undefined
  const { start, end } = range ?? { start: 0, end: byteLength }
  if (start >= end) return void response.writeHead(416, { 'content-range': `bytes */${byteLength}` }).end()

  const hungUp = new AbortController()
  response.once('close', () => hungUp.abort())
  const pieceAt = async (byteOffset: number): Promise<Uint8Array> => {
    const piece = new Uint8Array(Math.min(end - byteOffset, PIECE_BYTES))
    await source.read(byteOffset, piece, requesterFor(hungUp.signal))
    source.checkUnchanged?.()
    return piece
  }
  // Read before the headers go out, so that a failure can still have a status.
  const first = request.method === 'HEAD' ? undefined : await pieceAt(start)
  response.writeHead(range ? 206 : 200, {
    'content-type': 'application/vnd.apache.parquet',
    'content-length': end - start,
    'accept-ranges': 'bytes',
    etag,
    ...(range && { 'content-range': `bytes ${start}-${end - 1}/${byteLength}` }),
  })
  await pipeline(async function* () {
    if (!first) return
    yield first
    for (let byteOffset = start + first.length; byteOffset < end; byteOffset += PIECE_BYTES) yield pieceAt(byteOffset)
  }, response)
}
