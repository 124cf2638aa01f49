// Requests to one URL, with retries, and with its credentials kept out of every error.
import { defaultFetch } from '#network'
import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import type { Limiter } from '../../support/concurrency.js'
import { messageOf, ParquetError } from '../../support/errors.js'
import { HTTP_LIMITS, type HttpLimits } from '../../support/limits.js'
import { withoutSecrets } from '../location.js'
import { discard, type Fetch } from './exchange.js'
import { senderFor } from './redirects.js'

export interface HttpOptions {
  /** Sent with every request. */
  headers?: Record<string, string> | [string, string][] | Headers
  /** In place of the global `fetch`. */
  fetch?: Fetch
}

export interface ClientOptions extends HttpOptions {
  name?: string
  limits?: Partial<HttpLimits>
  /** Holds a request back. That wait is no stall. */
  inSlot?: Limiter
}

const MAX_RETRIES = 4
const FIRST_DELAY_MILLISECONDS = 100
const MAX_RETRY_AFTER_MILLISECONDS = 30_000
/** Twice the window in which Hugging Face counts requests. */
const MAX_RATE_LIMIT_SECONDS = 600
/** Anything shorter is no secret, and would blot out ordinary words. */
const MIN_SECRET_LENGTH = 4
/** A longer timer fires at once. */
const MAX_TIMER_MILLISECONDS = 2 ** 31 - 1
const PIECES_PER_BLOB = 256

/** How often any server has sent something. */
let heardCount = 0

/** A failure that may pass. */
export class TransientError extends Error {
  readonly retryAfterMilliseconds: number

  constructor(message: string, retryAfterMilliseconds = 0) {
    super(message)
    this.retryAfterMilliseconds = retryAfterMilliseconds
  }
}

export function statusError({ status }: Response): ParquetError {
  if (status === 404 || status === 410)
    return new ParquetError('NOT_FOUND', `The server has no such file (HTTP ${status}).`)
  const advice = status === 401 || status === 403 ? ' Check the credentials; a signed URL may have expired.' : ''
  return new ParquetError('HTTP', `The server answered HTTP ${status}.${advice}`)
}

/** The wait that a server asks for, in milliseconds. */
export function requestedDelay({ headers }: Response): number {
  // Either seconds or a date.
  const text = headers.get('retry-after') ?? ''
  const retryAfter = (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now()) || 0
  // Each quota has `r` requests left, and is renewed in `t` seconds.
  const spent = (headers.get('ratelimit') ?? '').split(',').filter(quota => /; *r=0\b/.test(quota))
  const renewals = spent.map(quota => Math.min(Number(/; *t=(\d+)/.exec(quota)?.[1] ?? 0), MAX_RATE_LIMIT_SECONDS))
  return Math.max(Math.min(retryAfter, MAX_RETRY_AFTER_MILLISECONDS), Math.max(...renewals) * 1000)
}

export const isTransientStatus = (status: number): boolean =>
  status === 408 || status === 429 || (status >= 500 && status !== 501)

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
  readonly limits: HttpLimits
  readonly #headers: Headers
  readonly #send: ReturnType<typeof senderFor>
  readonly #inSlot: Limiter
  readonly #secrets: string[]

  constructor(url: URL, options: ClientOptions) {
    this.mayHaveRanges = url.protocol.startsWith('http')
    this.name = options.name ?? (this.mayHaveRanges ? withoutSecrets(url.href) : `a ${url.protocol} URL`)
    this.isCrossOrigin = this.isInBrowser && origin !== url.origin
    const address = this.mayHaveRanges ? url.origin + url.pathname + url.search : url.href
    // The caller's own fetch may add credentials to whatever URL it is given, so it is not sent to a kept target.
    this.#send = senderFor(options.fetch ?? defaultFetch, address, !options.fetch)
    this.#inSlot = options.inSlot ?? (work => work())
    this.limits = { ...HTTP_LIMITS, ...options.limits }
    this.#headers = toHeaders(options.headers)
    if ((url.username || url.password) && !this.#headers.has('authorization')) {
      this.#headers.set('authorization', basicAuthorization(url))
    }
    const headerWords = [...this.#headers.values()].flatMap(value => [value, ...value.split(' ')])
    const secrets = [url.search, ...url.searchParams.values(), url.username, url.password, ...headerWords]
    // The longest first, as one may hold another.
    this.#secrets = secrets.filter(secret => secret.length >= MIN_SECRET_LENGTH).sort((a, b) => b.length - a.length)
  }

  /** One attempt. */
  async request(range: string | undefined, signal: AbortSignal | undefined, method?: 'HEAD'): Promise<Response> {
    const headers = new Headers(this.#headers)
    if (range) headers.set('range', `bytes=${range}`)
    const attempt = new AbortController()
    // Browsers queue requests for one URL behind their cache, and can answer with parts of an older file.
    const init = { method, headers, signal: attempt.signal, cache: 'no-store' as const }
    const send = (): Promise<Response> => this.overNetwork(() => this.#send(init), signal)
    const response = await unlessAborted(this.#inSlot(send), signal).catch(error => {
      attempt.abort()
      throw error
    })
    const { status } = response
    if (!isTransientStatus(status)) return response
    discard(response)
    throw new TransientError(`the server answered HTTP ${status}`, requestedDelay(response))
  }

  /** The cause is not kept, as it may hold the URL or the headers. */
  async overNetwork<T>(work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    try {
      throwIfAborted(signal)
      return await this.#unlessStalled(unlessAborted(work(), signal))
    } catch (error) {
      throwIfAborted(signal)
      if (error instanceof ParquetError || error instanceof TransientError) throw error
      const { cause } = error as { cause?: { code?: string } }
      const message = cause ? `${messageOf(error)}: ${messageOf(cause) || cause.code}` : messageOf(error)
      // A redirect may have led to a signed URL.
      const shown = message.replace(/https?:\/\/\S+/gi, withoutSecrets)
      throw new TransientError(this.#secrets.reduce((text, secret) => text.replaceAll(secret, '…'), shown))
    }
  }

  #unlessStalled<T>(work: Promise<T>): Promise<T> {
    const { stallMilliseconds } = this.limits
    return new Promise((resolve, reject) => {
      let timer: ReturnType<typeof setTimeout>
      const wait = (): void => {
        const heardBefore = heardCount
        const giveUp = (): void => {
          // A browser holds requests back while others use its few connections.
          if (this.isInBrowser && heardCount > heardBefore) wait()
          else
            reject(new TransientError(`the server sent nothing for ${stallMilliseconds} ms (limits.stallMilliseconds)`))
        }
        timer = setTimeout(giveUp, Math.min(stallMilliseconds, MAX_TIMER_MILLISECONDS))
      }
      wait()
      const hear = (value: T): void => {
        heardCount++
        resolve(value)
      }
      work.then(hear, reject).finally(() => clearTimeout(timer))
    })
  }

  /** Gives each piece of the body to `take`, until it returns false. */
  async readPieces(
    response: Response,
    signal: AbortSignal | undefined,
    take: (piece: Uint8Array) => boolean,
  ): Promise<void> {
    const reader = response.body?.getReader()
    try {
      while (reader) {
        const { done, value } = await this.overNetwork(() => reader.read(), signal)
        if (done || !take(value)) break
      }
    } finally {
      reader?.cancel().catch(() => {})
    }
  }

  /** The decoded body, or undefined if it passes `maxBytes`. A Blob, because a browser can keep a large one on disk. */
  async readWhole(response: Response, maxBytes: number, signal: AbortSignal | undefined): Promise<Blob | undefined> {
    const blobs: Blob[] = []
    const pieces: BlobPart[] = []
    let byteLength = 0
    await this.readPieces(response, signal, piece => {
      if (pieces.push(piece as BlobPart) === PIECES_PER_BLOB) blobs.push(new Blob(pieces.splice(0)))
      byteLength += piece.length
      return byteLength <= maxBytes
    })
    return byteLength <= maxBytes ? new Blob([...blobs, ...pieces]) : undefined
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
        await pause(Math.max(backoff, error.retryAfterMilliseconds), signal)
      }
    }
  }
}
