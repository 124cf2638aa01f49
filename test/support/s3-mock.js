import { createHash } from 'node:crypto'
import { onTestFinished } from 'vitest'
import { serveFile } from './http-server.js'

export const KEYS = { accessKeyId: 'id', secretAccessKey: 'secret' }

export const s3Error = (status, code) => [status, `<Error><Code>${code}</Code><Message>PRIVATE</Message></Error>`]

/**
 * A bucket on loopback that serves `bytes` for every key, and takes uploads by the rules of Cloudflare R2 and of Object
 * Lock. `answer` may give a status and a text instead.
 */
export async function serveBucket(bytes, answer = () => undefined) {
  const parts = []
  function upload({ method, headers, query, body }) {
    if (query.has('uploads')) return [200, '<Result><UploadId>1</UploadId></Result>']
    if (method === 'DELETE') return [204]
    if (method === 'POST') {
      const isUneven = parts.slice(0, -1).some(({ length }) => length !== parts[0].length)
      if (isUneven || parts.at(-1).length > parts[0].length) return s3Error(400, 'InvalidPart')
      server.stored = Buffer.concat(parts)
      return [200, '<CompleteMultipartUploadResult></CompleteMultipartUploadResult>']
    }
    if (!headers['content-md5']) return s3Error(400, 'InvalidRequest')
    if (headers['content-md5'] !== createHash('md5').update(body).digest('base64')) return s3Error(400, 'BadDigest')
    if (query.has('partNumber')) parts[query.get('partNumber') - 1] = body
    else server.stored = body
    return [200]
  }
  const intercept = async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url, 'http://bucket')
    const { method, headers } = request
    const call = { method, headers, path, query, response, body: Buffer.concat(await request.toArray()) }
    const [status, text] = (await answer(call)) ?? (method === 'GET' ? [] : upload(call))
    return status && response.writeHead(status, { etag: '"1"' }).end(text)
  }
  const server = await serveFile(bytes, { intercept, etag: '"1"' })
  onTestFinished(server.close)
  const { origin: endpoint } = new URL(server.url)
  return { server, parts, endpoint, s3: { endpoint, credentials: KEYS } }
}
