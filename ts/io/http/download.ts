// The whole of a remote file, from a server that gives no ranges.
import { ParquetError } from '../../support/errors.js'
import type { Requester } from '../source.js'
import { type HttpClient, statusError } from './client.js'
import { discard } from './exchange.js'
import { contentLength, isEncoded, type Version, versionOf } from './file.js'

async function readDownload(client: HttpClient, response: Response, signal: AbortSignal | undefined): Promise<Blob> {
  if (!client.mayHaveRanges) return client.overNetwork(() => response.blob(), signal)
  const { downloadBytes } = client.limits
  const isTooLong = (contentLength(response) ?? 0) > downloadBytes
  const blob = isTooLong ? discard(response) : await client.readWhole(response, downloadBytes, signal)
  if (blob) return blob
  const reason = `The server gives no ranges, and the whole file is over the limit of ${downloadBytes} bytes. Save it to disk first, or raise limits.downloadBytes.`
  throw new ParquetError('LIMIT_EXCEEDED', reason)
}

export function download(
  client: HttpClient,
  { signal, traffic }: Requester,
): Promise<{ blob: Blob; version: Version }> {
  const attempt = async (): Promise<{ blob: Blob; version: Version }> => {
    traffic.requests++
    const response = await client.request(undefined, signal)
    if (response.status !== 200) {
      discard(response)
      throw statusError(response)
    }
    const blob = await readDownload(client, response, signal)
    traffic.bytesRead += blob.size
    // Servers give an encoded file an ETag of its own.
    const { etag, modified } = versionOf(response)
    return { blob, version: { etag: isEncoded(response) ? undefined : etag, modified, byteLength: blob.size } }
  }
  return client.withRetries(attempt, signal)
}
