import { lazy } from '../../support/lazy.js'
import type { Fetch } from '../http/exchange.js'
import type { AwsProviderLoader, Md5 } from './network.js'

interface Dispatcher {
  dispatch(options: object, handler: unknown): boolean
}

/** Where Node's fetch and the undici package keep the agent, which a program may have replaced with a proxy. */
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1')

/** Node's fetch gives up after 300 s without an answer, even while it uploads. Our requests have their own limits. */
export const defaultFetch: Fetch = (url, init) => {
  const agent: Dispatcher | undefined = Reflect.get(globalThis, GLOBAL_DISPATCHER)
  const dispatcher: Dispatcher | undefined = agent && {
    dispatch: (options, handler) => agent.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  }
  return fetch(url, { ...init, dispatcher } as RequestInit)
}

export const loadAwsProvider: AwsProviderLoader = async () => (await import('./aws-sdk.js')).loadAwsProvider()

const loadCrypto = lazy(() => import('node:crypto'))

export const md5: Md5 = async data => {
  const { createHash, getFips } = await loadCrypto()
  // FIPS mode forbids MD5.
  return getFips() ? undefined : createHash('md5').update(data).digest('base64')
}
