// Files, Blobs and URLs as `{ byteLength, slice }`.
import { openPath } from '#platform'
import type { ByteSource } from '../../io/source.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import type { AsyncBuffer, Awaitable } from './types.js'

const PARTIAL_CONTENT = 206
const FORBIDDEN = 403
const WHOLE_FILE_BYTES = 2 ** 19

/** With the bounds of `ArrayBuffer.slice`: a negative one counts from the end. */
function asyncBuffer(byteLength: number, read: (start: number, end: number) => Awaitable<ArrayBuffer>): AsyncBuffer {
  const clamp = (at: number): number => (at < 0 ? Math.max(byteLength + at, 0) : Math.min(at, byteLength))
  return {
    byteLength,
    slice: async (start, end = byteLength) =>
      clamp(start) < clamp(end) ? read(clamp(start), clamp(end)) : new ArrayBuffer(0),
  }
}

export function asyncBufferFromBlob(blob: Blob): AsyncBuffer {
  return asyncBuffer(blob.size, (start, end) => blob.slice(start, end).arrayBuffer())
}

/** An AsyncBuffer cannot be closed, so the file is open only while a slice is read. */
export async function asyncBufferFromFile(filename: string): Promise<AsyncBuffer> {
  const withSource = async <T>(use: (source: ByteSource) => Awaitable<T>): Promise<T> => {
    if (!openPath) throw new ParquetError('UNSUPPORTED', 'There is no file system here. Use asyncBufferFromBlob.')
    const source = await openPath(filename)
    try {
      return await use(source)
    } finally {
      await source.close()
    }
  }
  const byteLength = await withSource(source => source.byteLength)
  return asyncBuffer(byteLength, (start, end) =>
    withSource(async source => {
      if (source.byteLength !== byteLength)
        throw new ParquetError('SOURCE_CHANGED', 'The file has changed its length.', { source: source.name })
      const bytes = new Uint8Array(end - start)
      await source.read(start, bytes, { signal: undefined, traffic: { bytesRead: 0, requests: 0 } })
      return bytes.buffer
    }),
  )
}

async function checked(response: Response): Promise<Response> {
  if (response.ok) return response
  await response.body?.cancel()
  throw new ParquetError('IO', `The server answered with status ${response.status}.`)
}

async function fetchRange(
  url: string,
  start: number,
  end: number,
  init: RequestInit | undefined,
  request: typeof fetch,
): Promise<Response> {
  const headers = new Headers(init?.headers)
  headers.set('Range', `bytes=${start}-${end - 1}`)
  return checked(await request(url, { ...init, headers }))
}

/** By HEAD, or by a GET of one byte where that is refused, as it is for signed URLs. */
export async function byteLengthFromUrl(
  url: string,
  requestInit?: RequestInit,
  request: typeof fetch = fetch,
): Promise<number> {
  const head = await request(url, { ...requestInit, method: 'HEAD' })
  const stated = head.status !== FORBIDDEN && (await checked(head)).headers.get('Content-Length')
  if (stated) return Number(stated)
  const response = await fetchRange(url, 0, 1, requestInit, request)
  const isPartial = response.status === PARTIAL_CONTENT
  // Only the body itself tells the length of a file that is streamed whole.
  if (!isPartial && !response.headers.has('Content-Length')) return (await response.arrayBuffer()).byteLength
  await response.body?.cancel()
  const total = isPartial
    ? /\/(\d+)$/.exec(response.headers.get('Content-Range') ?? '')?.[1]
    : response.headers.get('Content-Length')
  if (!total) throw new ParquetError('IO', 'The server does not tell the length of the file. Pass byteLength.')
  return Number(total)
}

export async function asyncBufferFromUrl(options: {
  url: string
  byteLength?: number
  requestInit?: RequestInit
  fetch?: typeof fetch
}): Promise<AsyncBuffer> {
  const { url, requestInit, fetch: request = fetch } = options
  if (!url) throw invalidArgument('url', 'a URL', url)
  // From a server that ignores ranges.
  let whole: Promise<ArrayBuffer> | undefined
  return asyncBuffer(options.byteLength ?? (await byteLengthFromUrl(url, requestInit, request)), async (start, end) => {
    if (!whole) {
      const response = await fetchRange(url, start, end, requestInit, request)
      if (response.status === PARTIAL_CONTENT) return response.arrayBuffer()
      if (whole) await response.body?.cancel()
      whole ??= response.arrayBuffer()
    }
    return (await whole).slice(start, end)
  })
}

/** Keeps every slice, and fetches a file below `minSize` whole. A failure is not kept. */
export function cachedAsyncBuffer(
  file: AsyncBuffer,
  { minSize = WHOLE_FILE_BYTES }: { minSize?: number } = {},
): AsyncBuffer {
  const { byteLength } = file
  const slices = new Map<string, Promise<ArrayBuffer>>()
  const cached = (start: number, end: number): Promise<ArrayBuffer> => {
    const key = `${start}-${end}`
    const slice = slices.get(key) ?? Promise.resolve(file.slice(start, end))
    slices.set(key, slice)
    slice.catch(() => slices.delete(key))
    return slice
  }
  return asyncBuffer(
    byteLength,
    byteLength < minSize ? async (start, end) => (await cached(0, byteLength)).slice(start, end) : cached,
  )
}
