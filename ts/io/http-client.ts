// Requests to one URL, with retries, and with its credentials kept out of every error.
import { throwIfAborted, unlessAborted } from '../abort.js'
import { messageOf, ParquetError } from '../errors.js'

export interface HttpOptions {
  /** Sent with every request. */
  headers?: Record<string, string> | [string, string][] | Headers
  /** In place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>
}

const MAX_RETRIES = 4
const FIRST_DELAY_MILLISECONDS = 100
const MAX_DELAY_MILLISECONDS = 30_000
/** Anything shorter is no secret, and would blot out ordinary words. */
const MIN_SECRET_LENGTH = 4

/** A failure that may pass. */
export class TransientError extends Error {
  readonly retryAfterMilliseconds: number

  constructor(message: string, retryAfterMilliseconds = 0) {
    super(message)
    this.retryAfterMilliseconds = retryAfterMilliseconds
  }
}

export function discard(response: Response): void {
  response.body?.cancel().catch(() => {})
}

export function statusError({ status }: Response): ParquetError {
  if (status === 404 || status === 410)
    return new ParquetError('NOT_FOUND', `The server has no such file (HTTP ${status}).`)
  const advice = status === 401 || status === 403 ? ' Check the credentials; a signed URL may have expired.' : ''
  return new ParquetError('HTTP', `The server answered HTTP ${status}.${advice}`)
}

/** Either seconds or a date. */
function retryAfter({ headers }: Response): number {
  const text = headers.get('retry-after') ?? ''
  return (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now()) || 0
}

async function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const over = new Promise(resolve => {
    timer = setTimeout(resolve, milliseconds)
  })
  await unlessAborted(over, signal).finally(() => clearTimeout(timer))
}

/** A URL holds its user and password in ASCII, with escapes for other bytes. */
function basicAuthorization({ username, password }: URL): string {
  const unescaped = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  )
  return `Basic ${btoa(unescaped)}`
}

function toHeaders(given: HttpOptions['headers']): Headers {
  try {
    return new Headers(given)
  } catch {
    // The platform's own message would quote the value.
    throw new ParquetError('INVALID_ARGUMENT', 'The headers option holds a name or a value that HTTP does not allow.')
  }
}

export class HttpClient {
  /** The URL without its user, password and query. */
  readonly name: string
  readonly isInBrowser = typeof origin === 'string'
  /** Whether a browser would apply its cross-origin rules. */
  readonly isCrossOrigin: boolean
  /** False for blob: and data: URLs, which are at hand as a whole. */
  readonly mayHaveRanges: boolean
  readonly #url: string
  readonly #headers: Headers
  readonly #fetch: NonNullable<HttpOptions['fetch']>
  readonly #secrets: string[]

  constructor(url: URL, options: HttpOptions & { name?: string }) {
    this.mayHaveRanges = url.protocol.startsWith('http')
    this.name = options.name ?? (this.mayHaveRanges ? url.origin + url.pathname : `a ${url.protocol} URL`)
    this.isCrossOrigin = this.isInBrowser && origin !== url.origin
    this.#url = this.mayHaveRanges ? url.origin + url.pathname + url.search : url.href
    this.#fetch = options.fetch ?? fetch
    this.#headers = toHeaders(options.headers)
    if ((url.username || url.password) && !this.#headers.has('authorization')) {
      this.#headers.set('authorization', basicAuthorization(url))
    }
    const headerWords = [...this.#headers.values()].flatMap(value => [value, ...value.split(' ')])
    const secrets = [url.search, ...url.searchParams.values(), url.username, url.password, ...headerWords]
    this.#secrets = secrets.filter(secret => secret.length >= MIN_SECRET_LENGTH)
  }

  /** One attempt. */
  async request(range: string | undefined, signal: AbortSignal | undefined): Promise<Response> {
    const headers = new Headers(this.#headers)
    if (range) headers.set('range', `bytes=${range}`)
    // Browsers queue requests for one URL behind their cache, and can answer with parts of an older file.
    const init: RequestInit = { headers, signal, cache: 'no-store' }
    // A browser's own fetch refuses to be called as a method.
    const send = this.#fetch
    const response = await this.overNetwork(() => send(this.#url, init), signal)
    const { status } = response
    if (status !== 408 && status !== 429 && (status < 500 || status === 501)) return response
    discard(response)
    throw new TransientError(`the server answered HTTP ${status}`, retryAfter(response))
  }

  /** The cause is not kept, as it may hold the URL or the headers. */
  async overNetwork<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    try {
      return await unlessAborted(work(), signal)
    } catch (error) {
      throwIfAborted(signal)
      if (error instanceof ParquetError) throw error
      const { cause } = error as { cause?: { code?: string } }
      const message = cause ? `${messageOf(error)}: ${messageOf(cause) || cause.code}` : messageOf(error)
      throw new TransientError(this.#secrets.reduce((text, secret) => text.replaceAll(secret, '…'), message))
    }
  }

  /** Repeats `attempt` after each TransientError, with longer and longer pauses. */
  async withRetries<T>(attempt: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    for (let retries = 0; ; retries++) {
      try {
        return await attempt()
      } catch (error) {
        if (!(error instanceof TransientError)) throw error
        if (retries === MAX_RETRIES) {
          const advice = this.isInBrowser ? ' The server may not allow this page to read it (CORS).' : ''
          throw new ParquetError('HTTP', `The request failed ${retries + 1} times: ${error.message}.${advice}`)
        }
        const backoff = FIRST_DELAY_MILLISECONDS * 2 ** retries * (0.5 + Math.random())
        await pause(Math.min(Math.max(backoff, error.retryAfterMilliseconds), MAX_DELAY_MILLISECONDS), signal)
      }
    }
  }
}
