import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'

function parseRange(header, size) {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (first === undefined) return undefined
  if (first === '') return { start: Math.max(size - last, 0), end: size, isSuffix: true }
  return { start: Number(first), end: last === '' ? size : Math.min(Number(last) + 1, size) }
}

function answer(server, request, response) {
  const { bytes, quirks } = server
  if (quirks.cors) response.setHeader('access-control-allow-origin', '*')
  const isHead = quirks.head && request.method === 'HEAD'
  if (request.method !== 'GET' && !isHead) return response.writeHead(403).end()
  if (quirks.etag) response.setHeader('etag', quirks.etag)
  if (quirks.modified) response.setHeader('last-modified', quirks.modified)
  if (quirks.gzip) response.setHeader('content-encoding', 'gzip')
  const body = quirks.gzip ? gzipSync(bytes) : bytes
  const range = quirks.ignoreRange ? undefined : parseRange(request.headers.range, body.length)
  if (range?.isSuffix && quirks.suffix === 'refused') return response.writeHead(416).end()
  if (!range || (range.isSuffix && quirks.suffix === 'ignored')) {
    return response.writeHead(200, quirks.chunked ? {} : { 'content-length': body.length }).end(body)
  }
  if (range.start >= body.length) return response.writeHead(416).end()
  const part = body.subarray(range.start, Math.min(range.end, range.start + (quirks.maxRange ?? body.length)))
  const contentRange = `bytes ${range.start}-${range.start + part.length - 1}/${body.length}`
  response.writeHead(206, {
    'content-length': part.length,
    ...(!quirks.hideContentRange && { 'content-range': contentRange }),
  })
  if (isHead) return response.end()
  server.bytesSent += part.length
  if (part.length > quirks.dropAfter)
    return response.write(part.subarray(0, quirks.dropAfter), () => response.destroy())
  response.end(part)
}

/**
 * Serves `bytes` on loopback at any path, by ranges, and refuses every method but GET as a presigned URL does.
 * `bytes` and `quirks` may be changed while it runs. Quirks: `cors` (allows `*` and no more), `etag`, `modified`,
 * `head` (answers HEAD too), `gzip`, `chunked`, `ignoreRange`, `suffix` ('refused' or 'ignored'), `maxRange`, `hideContentRange`,
 * `dropAfter`, and `intercept(request, response, index)`, which resolves to true if it has dealt with the request.
 */
export async function serveFile(bytes, quirks = {}) {
  const server = { bytes, quirks, requests: [], bytesSent: 0 }
  const http = createServer(async (request, response) => {
    const index = server.requests.push({ method: request.method, url: request.url, headers: request.headers }) - 1
    if (!(await server.quirks.intercept?.(request, response, index))) answer(server, request, response)
  })
  await new Promise(resolve => http.listen(0, '127.0.0.1', resolve))
  server.url = `http://127.0.0.1:${http.address().port}/data.parquet`
  server.close = () => {
    http.closeAllConnections()
    return new Promise(resolve => http.close(resolve))
  }
  return server
}
