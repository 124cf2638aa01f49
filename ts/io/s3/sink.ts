// An object appears only when its upload is complete, so an old one stays whole until then.

import { joinBytes } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { ignore, settleAll } from '../../support/promises.js'
import type { Sink } from '../sink.js'
import { textsOf } from './answers.js'
import { Bucket } from './bucket.js'
import type { S3Options } from './options.js'

const DEFAULT_PART_BYTES = 2 ** 23
const MAX_PARTS = 10_000
const CONCURRENT_PARTS = 3

export function bucketSink(bucket: Bucket, key: string): Sink {
  // Cloudflare R2 refuses an upload unless all parts but the last have one size.
  const partBytes = bucket.partBytes ?? DEFAULT_PART_BYTES
  const ending = new AbortController()
  const { signal } = ending
  const etags: Promise<string>[] = []
  let held: Uint8Array[] = []
  let heldBytes = 0
  let starting: Promise<string> | undefined

  const takeHeld = (): Uint8Array => {
    const body = joinBytes(held)
    held = []
    heldBytes = 0
    return body
  }
  const start = async (): Promise<string> => {
    const { text } = await bucket.call(key, { method: 'POST', query: { uploads: '' }, expectsXml: true })
    const [uploadId] = textsOf(text, 'UploadId')
    if (!uploadId) throw new ParquetError('HTTP', 'S3 began no upload.')
    return uploadId
  }
  const sendPart = async (): Promise<void> => {
    starting ??= start()
    const [body, uploadId] = [takeHeld(), await starting]
    const query = { partNumber: String(etags.length + 1), uploadId }
    const sending = bucket.call(key, { method: 'PUT', query, body, signal }).then(({ headers }) => {
      const etag = headers.get('etag')
      if (!etag)
        throw new ParquetError(
          'HTTP',
          "S3 gave no ETag for a part. In a browser, the bucket's CORS rules must expose it.",
        )
      return etag
    })
    sending.catch(ignore)
    etags.push(sending)
    await etags.at(-CONCURRENT_PARTS)
  }

  return {
    name: bucket.locationOf(key),
    async write(bytes) {
      if (etags.length * partBytes + heldBytes + bytes.length > MAX_PARTS * partBytes) {
        const reason = `An object can have ${MAX_PARTS} parts of ${partBytes} bytes, and this file is larger. Raise s3.partBytes, or write several files.`
        throw new ParquetError('LIMIT_EXCEEDED', reason, { source: bucket.locationOf(key) })
      }
      for (let taken = 0; taken < bytes.length; ) {
        const piece = bytes.subarray(taken, taken + partBytes - heldBytes)
        held.push(piece)
        heldBytes += piece.length
        taken += piece.length
        if (heldBytes === partBytes) await sendPart()
      }
    },
    async close() {
      if (!starting) return void (await bucket.call(key, { method: 'PUT', body: takeHeld(), signal }))
      if (heldBytes > 0) await sendPart()
      const escaped = (await settleAll(etags)).map(etag =>
        etag.replace(/[&<>]/g, character => `&#${character.charCodeAt(0)};`),
      )
      const parts = escaped.map(
        (etag, index) => `<Part><PartNumber>${index + 1}</PartNumber><ETag>${etag}</ETag></Part>`,
      )
      const body = `<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`
      const query = { uploadId: await starting }
      const { text } = await bucket.call(key, { method: 'POST', query, body, signal, expectsXml: true })
      if (!text.includes('<CompleteMultipartUpload')) throw new ParquetError('HTTP', 'S3 did not confirm the upload.')
    },
    async abort(reason) {
      ending.abort(reason)
      await Promise.allSettled(etags)
      // Parts that are left behind cost money.
      await starting?.then(uploadId => bucket.call(key, { method: 'DELETE', query: { uploadId } })).catch(ignore)
    },
  }
}

export function s3Sink(location: string, options: { s3?: S3Options }): Sink {
  const [bucket, key] = Bucket.of(location, options)
  if (key === '' || key.endsWith('/'))
    throw new ParquetError('INVALID_ARGUMENT', 'This is a prefix. Name an object in it, or use writeDataset().', {
      source: location,
    })
  return bucketSink(bucket, key)
}
