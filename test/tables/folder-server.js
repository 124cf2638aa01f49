import { readdirSync, readFileSync, statSync } from 'node:fs'
import { onTestFinished } from 'vitest'
import { serveFile } from '../support/http-server.js'

const PAGE_KEYS = 3

function listing(root, query) {
  const [prefix, after] = [query.get('prefix'), query.get('continuation-token') ?? query.get('start-after') ?? '']
  const paths = readdirSync(root, { recursive: true }).filter(path => statSync(`${root}/${path}`).isFile())
  const shorten = key => (query.has('delimiter') ? prefix + key.slice(prefix.length).replace(/\/.*/, '/') : key)
  const keys = paths.map(path => `table/${path.replaceAll('\\', '/')}`).filter(key => key.startsWith(prefix))
  const rest = [...new Set(keys.map(shorten))].sort().filter(key => key > after)
  const entries = rest.slice(0, PAGE_KEYS).map(key => {
    if (key.endsWith('/')) return `<CommonPrefixes><Prefix>${key}</Prefix></CommonPrefixes>`
    const { size, mtime } = statSync(root + key.slice('table'.length))
    return `<Contents><Key>${key}</Key><Size>${size}</Size><LastModified>${mtime.toISOString()}</LastModified></Contents>`
  })
  const next = `<NextContinuationToken>${rest[PAGE_KEYS - 1]}</NextContinuationToken>`
  return `<List><Prefix>${prefix}</Prefix><IsTruncated>${rest.length > PAGE_KEYS}</IsTruncated>${next}${entries.join('')}</List>`
}

/**
 * Serves a folder on loopback, at `url` and as `s3://bucket/table`. `absent` is the status for a file that is not there,
 * and paths that match `forbidden` get 403. Other origins may read it, and see no headers but the usual ones.
 */
export async function serveFolder(root, { absent = 404, forbidden } = {}) {
  const intercept = (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://bucket')
    response.setHeader('access-control-allow-origin', '*')
    if (searchParams.has('list-type')) return response.end(listing(root, searchParams))
    const path = root + decodeURIComponent(pathname).slice('/bucket/table'.length)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (forbidden?.test(pathname)) return response.writeHead(403).end()
    if (!stats?.isFile()) return response.writeHead(absent).end()
    const bytes = readFileSync(path)
    const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range) ?? []
    const start = first === '' ? Math.max(bytes.length - last, 0) : Number(first ?? 0)
    const part = bytes.subarray(start, first && last ? Number(last) + 1 : undefined)
    response.writeHead(first === undefined ? 200 : 206, {
      etag: '"1"',
      'last-modified': stats.mtime.toUTCString(),
      'content-length': part.length,
      ...(first !== undefined && { 'content-range': `bytes ${start}-${start + part.length - 1}/${bytes.length}` }),
    })
    return response.end(part)
  }
  const server = await serveFile(new Uint8Array(0), { intercept })
  onTestFinished(server.close)
  const { origin } = new URL(server.url)
  const s3 = { endpoint: origin, credentials: { accessKeyId: 'id', secretAccessKey: 'secret' } }
  return { url: `${origin}/bucket/table`, s3, requests: server.requests }
}
