// An S3 server on loopback that keeps one bucket in a folder, and honours If-None-Match.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'

const error = (status, code) => [status, `<Error><Code>${code}</Code></Error>`]
const element = (name, text) => `<${name}>${text}</${name}>`

function listing(root, query, pageKeys) {
  const prefix = query.get('prefix') ?? ''
  const after = query.get('continuation-token') ?? query.get('start-after') ?? ''
  const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1)
  const keys = (existsSync(join(root, folder)) ? readdirSync(join(root, folder), { recursive: true }) : [])
    .map(path => folder + path.replaceAll('\\', '/'))
    .filter(key => key.startsWith(prefix) && statSync(join(root, key)).isFile())
  const shorten = key => (query.has('delimiter') && key.slice(0, key.indexOf('/', prefix.length) + 1)) || key
  const names = [...new Set(keys.map(shorten))].filter(name => name > after).sort()
  const entries = names.slice(0, pageKeys).map(name => {
    if (name.endsWith('/')) return element('CommonPrefixes', element('Prefix', encodeURIComponent(name)))
    const { size, mtime } = statSync(join(root, name))
    const facts = { Key: encodeURIComponent(name), Size: size, LastModified: mtime.toISOString() }
    return element(
      'Contents',
      Object.entries(facts)
        .map(([key, text]) => element(key, text))
        .join(''),
    )
  })
  const isTruncated = names.length > pageKeys
  const token = isTruncated ? element('NextContinuationToken', names[pageKeys - 1].replaceAll('&', '&amp;')) : ''
  const head = element('EncodingType', 'url') + element('IsTruncated', isTruncated) + token
  return [200, element('ListBucketResult', head + entries.join(''))]
}

function download(path, range) {
  if (!existsSync(path) || !statSync(path).isFile()) return error(404, 'NoSuchKey')
  const bytes = readFileSync(path)
  const etag = `"${createHash('md5').update(bytes).digest('hex')}"`
  const headers = { etag, 'last-modified': statSync(path).mtime.toUTCString() }
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range ?? '') ?? []
  if (from === undefined) return [200, bytes, headers]
  const start = from ? Number(from) : Math.max(bytes.length - Number(to), 0)
  const end = from && to ? Math.min(Number(to) + 1, bytes.length) : bytes.length
  return [206, bytes.subarray(start, end), { ...headers, 'content-range': `bytes ${start}-${end - 1}/${bytes.length}` }]
}

/** `intercept(call, serve)` may answer in another way, or give nothing to cut the connection. */
export async function serveFolderAsBucket(root, { pageKeys = 1000 } = {}) {
  function serve({ method, key, query, headers, body }) {
    const path = join(root, key)
    if (method === 'GET') return query.has('list-type') ? listing(root, query, pageKeys) : download(path, headers.range)
    if (method === 'DELETE') {
      rmSync(path, { force: true })
      return [204]
    }
    if (method !== 'PUT') return error(501, 'NotImplemented')
    if (headers['if-none-match'] === '*' && existsSync(path)) return error(412, 'PreconditionFailed')
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, body)
    return [200]
  }
  const server = createServer(async (request, response) => {
    const pieces = await request.toArray().catch(() => undefined)
    if (!pieces || !request.complete) return
    const { pathname, searchParams: query } = new URL(request.url, 'http://bucket')
    const key = decodeURIComponent(pathname.replace(/^\/[^/]*\/?/, ''))
    const call = { method: request.method, headers: request.headers, key, query, body: Buffer.concat(pieces) }
    const [status, body = '', headers] = (await bucket.intercept(call, serve)) ?? []
    if (status) response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body)
    else response.destroy()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const bucket = {
    s3: {
      endpoint: `http://127.0.0.1:${server.address().port}`,
      credentials: { accessKeyId: 'id', secretAccessKey: 'secret' },
    },
    intercept: call => serve(call),
    close: () => server.close().closeAllConnections(),
  }
  return bucket
}
