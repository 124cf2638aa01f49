// On a redirect to another origin, fetch drops Authorization but sends on a key in any other header.
import { ParquetError } from '../../support/errors.js'
import { type Arrival, discard, type Fetch, harmlessOf, type RequestWithHeaders } from './exchange.js'

const REDIRECTS = [301, 302, 303, 307, 308]
const MAX_REDIRECTS = 20

/** Follows redirects, and keeps the caller's headers to the origin of `url`. */
export async function followWithinOrigin(send: Fetch, url: string, init: RequestWithHeaders): Promise<Arrival> {
  let { headers } = init
  for (let at = url, count = 0; count <= MAX_REDIRECTS; count++) {
    const response = await send(at, { ...init, headers, redirect: 'manual' })
    if (response.type === 'opaqueredirect')
      throw new ParquetError(
        'HTTP',
        'The server redirects, and a page cannot see where its headers would go. Pass the final URL.',
      )
    const location = response.headers.get('location')
    if (!REDIRECTS.includes(response.status) || location === null)
      return { response, target: count > 0 ? at : undefined }
    discard(response)
    const next = URL.canParse(location, at) ? new URL(location, at) : undefined
    if (!next || !/^https?:$/.test(next.protocol))
      throw new ParquetError('HTTP', 'The server redirects to no HTTP URL.')
    if (next.origin !== new URL(at).origin) headers = harmlessOf(headers)
    at = next.href
  }
  throw new ParquetError('HTTP', `The server redirects more than ${MAX_REDIRECTS} times.`)
}
