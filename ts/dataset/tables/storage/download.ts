import { type HttpClient, statusError } from '../../../io/http/client.js'
import { discard } from '../../../io/http/exchange.js'
import type { Requester } from '../../../io/source.js'
import { ParquetError } from '../../../support/errors.js'
import type { SmallFile } from './place.js'

/** In one request. Without `admit`, the body is not wanted. A refusal is an error whose cause has the `status`. */
export function downloadFile(
  client: HttpClient,
  { signal, traffic }: Requester,
  admit?: (byteLength: number) => void,
): Promise<SmallFile> {
  const attempt = async (): Promise<SmallFile> => {
    traffic.requests++
    const response = await client.request(undefined, signal)
    const { status, headers } = response
    if (status !== 200 || !admit) discard(response)
    if (status !== 200) {
      const { code, reason } = statusError(response)
      throw new ParquetError(code, reason, { source: client.name, cause: { status } })
    }
    const pieces: BlobPart[] = []
    if (admit) {
      await client.readPieces(response, signal, piece => {
        admit(piece.length)
        traffic.bytesRead += piece.length
        return pieces.push(piece as BlobPart) > 0
      })
    }
    const bytes = new Uint8Array(await new Blob(pieces).arrayBuffer())
    return { bytes, modified: Date.parse(headers.get('last-modified') ?? '') || undefined }
  }
  return client.withRetries(attempt, signal)
}
