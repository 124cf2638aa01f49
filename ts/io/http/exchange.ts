// A request and its answer, as the two ways of following redirects see them.
import { ignore } from '../../support/promises.js'

export type Fetch = (url: string, init: RequestInit) => Promise<Response>
export type RequestWithHeaders = RequestInit & { headers: Headers }

export interface Arrival {
  response: Response
  /** Where redirects led, if there were any. */
  target: string | undefined
}

export const isHarmless = (name: string): boolean => /^(accept.*|range|user-agent)$/.test(name)

/** The headers that may go to another origin. */
export const harmlessOf = (headers: Headers): Headers => new Headers([...headers].filter(([name]) => isHarmless(name)))

export function discard(response: Response): void {
  response.body?.cancel().catch(ignore)
}
