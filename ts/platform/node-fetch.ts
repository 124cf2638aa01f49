import type { Fetch } from '../io/http/redirects.js'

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
