import { lazy } from '../../support/lazy.js'
import { ignore } from '../../support/promises.js'
import { type Arrival, discard, type Fetch, harmlessOf, isHarmless, type RequestWithHeaders } from './exchange.js'

const loadFollow = lazy(() => import('./follow.js'))

async function follow(send: Fetch, url: string, init: RequestWithHeaders): Promise<Arrival> {
  // Authorization is the only secret that fetch itself keeps from another origin.
  if ([...init.headers].some(([name]) => name !== 'authorization' && !isHarmless(name)))
    return (await loadFollow()).followWithinOrigin(send, url, init)
  const response = await send(url, init)
  return { response, target: response.redirected ? response.url : undefined }
}

/**
 * Sends requests for `url`. With `keepsTarget` they go straight to where the last redirect led, for as long as that
 * place answers, because hosts such as Hugging Face ration their redirects.
 */
export function senderFor(
  send: Fetch,
  url: string,
  keepsTarget: boolean,
): (init: RequestWithHeaders) => Promise<Response> {
  let kept: string | undefined
  return async init => {
    const tried = kept
    if (tried) {
      const headers = new URL(tried).origin === new URL(url).origin ? init.headers : harmlessOf(init.headers)
      const direct = await follow(send, tried, { ...init, headers }).catch(ignore)
      if (direct?.response.ok) return direct.response
      if (direct) discard(direct.response)
      if (kept === tried) kept = undefined
    }
    const { response, target } = await follow(send, url, init)
    if (keepsTarget && response.ok) kept = target
    return response
  }
}
