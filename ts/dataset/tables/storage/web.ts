import { type ClientOptions, HttpClient } from '../../../io/http/client.js'
import { discard } from '../../../io/http/exchange.js'
import { contentLength, versionOf } from '../../../io/http/file.js'
import { type Opened, withTail } from '../../../io/http/first-request.js'
import { openHttp, openRemote } from '../../../io/http/open.js'
import { type Requester, TAIL_BYTES } from '../../../io/source.js'
import { limitConcurrency } from '../../../support/concurrency.js'
import type { ParquetError } from '../../../support/errors.js'
import { downloadFile } from './download.js'
import type { Place, SmallFile } from './place.js'

const MAX_CONCURRENT_REQUESTS = 64
const ABSENT_FILE = '_no_such_file'

const isForbidden = (error: ParquetError): boolean => Object(error.cause).status === 403

/** From another origin, learning a file's length takes a request of its own. The answer shows whether the log's is right. */
async function openByStatedLength(
  client: HttpClient,
  requester: Requester,
  byteLength: number | undefined,
): Promise<Opened> {
  if (!client.isCrossOrigin || !byteLength) return openRemote(client, requester)
  const start = Math.max(byteLength - TAIL_BYTES, 0)
  requester.traffic.requests++
  const response = await client.withRetries(() => client.request(`${start}-`, requester.signal), requester.signal)
  const version = versionOf(response)
  const isTheEnd = contentLength(response) === byteLength - start && (version.byteLength ?? byteLength) === byteLength
  if (response.status === 206 && isTheEnd) return withTail(client, response, version, byteLength, requester)
  discard(response)
  return openRemote(client, requester)
}

/** The user, password and query of `root`, such as a shared access signature, go with every request below it. */
export function webPlace(root: URL, { headers, fetch, limits }: ClientOptions): Place {
  const options = { headers, fetch, limits, inSlot: limitConcurrency(MAX_CONCURRENT_REQUESTS) }
  const urlOf = (path: string): URL => {
    const url = new URL(root)
    const steps = path.toWellFormed().split('/').map(encodeURIComponent)
    url.pathname = `${root.pathname.replace(/\/+$/, '')}/${steps.join('/').replaceAll('%3D', '=')}`
    return url
  }

  /** A bucket that may not be listed answers 403 for an absent file. Any other server means what it says. */
  const forbidsAbsent = (path: string, requester: Requester): Promise<boolean> =>
    downloadFile(new HttpClient(urlOf(path.replace(/[^/]*$/, ABSENT_FILE)), options), requester).then(
      () => false,
      isForbidden,
    )

  const read = (
    path: string,
    requester: Requester,
    admit?: (byteLength: number) => void,
  ): Promise<SmallFile | undefined> =>
    downloadFile(new HttpClient(urlOf(path), options), requester, admit).catch(async error => {
      if (error.code === 'NOT_FOUND' || (isForbidden(error) && (await forbidsAbsent(path, requester)))) return undefined
      throw error
    })

  return {
    locationOf: path => urlOf(path).href,
    open: (path, requester, byteLength) =>
      openHttp(urlOf(path), options, requester, client => openByStatedLength(client, requester, byteLength)),
    read,
    stat: read,
  }
}
