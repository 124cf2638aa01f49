// The few calls of the S3 API that are needed, signed by aws4fetch.
import { AwsV4Signer } from 'aws4fetch'
import { limitConcurrency } from '../concurrency.js'
import { ParquetError, placed } from '../errors.js'
import { isWellFormed } from '../validate.js'
import { openHttp } from './http.js'
import { type ClientOptions, HttpClient, TransientError } from './http-client.js'
import type { Fetch } from './http-redirects.js'
import { resolveCredentials } from './s3-credentials.js'
import type { S3Options } from './s3-options.js'
import type { ByteSource, Requester } from './source.js'

const MAX_CONCURRENT_REQUESTS = 64
/** Several times a page of a thousand of the longest keys. */
const MAX_ANSWER_BYTES = 2 ** 24
/** Fetch tells nothing of an upload's progress, and a server may join the parts before it answers. */
const UPLOAD_STALL_MILLISECONDS = 300_000
const SLOWEST_BYTES_PER_MILLISECOND = 16
/** They also come with a status that is not retried: 200 when an upload is completed, and 400. */
const PASSING_ERRORS = ['InternalError', 'RequestTimeout', 'ServiceUnavailable', 'SlowDown']

type BucketOptions = { s3?: S3Options } & Pick<ClientOptions, 'fetch' | 'limits'>

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

/** The texts of all elements of this name. S3 answers in a flat, fixed form, with no attributes where it matters. */
export function textsOf(xml: string, element: string): string[] {
  return Array.from(xml.matchAll(new RegExp(`<${element}>([^<]*)</${element}>`, 'g')), ([, text]) =>
    text.replace(/&(#?)(x?)(\w+);/g, (entity, isNumber, isHex, name) =>
      isNumber ? String.fromCodePoint(Number.parseInt(name, isHex ? 16 : 10)) : (ENTITIES[name] ?? entity),
    ),
  )
}

const encodeStep = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, character => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)

/** rclone answers a range with 200, which would pass for a server without ranges. */
const asPartial = (response: Response): Response =>
  response.status === 200 && response.headers.has('content-range')
    ? new Response(response.body, { status: 206, headers: response.headers })
    : response

export interface Call {
  method: string
  query?: Record<string, string>
  body?: Uint8Array | string
  signal?: AbortSignal
  /** The answer counts only if it is a whole XML document. */
  expectsXml?: boolean
}

/** Completing an upload can fail after its status has gone out, and spaces keep the connection open until then. */
function checkAnswer({ ok, status }: Response, text: string, expectsXml: boolean | undefined): void {
  const root = /^\s*(?:<\?xml[^>]*>\s*)?<([\w:]+)/.exec(text)?.[1]
  if (ok && root !== 'Error') {
    if (expectsXml && !text.trimEnd().endsWith(`</${root}>`)) throw new TransientError('the answer of S3 broke off')
    return
  }
  // Only the code is shown: the rest quotes the request.
  const code = textsOf(text, 'Code')[0]?.replace(/\W/g, '') ?? 'an error'
  const answer = `S3 answered ${code} (HTTP ${status})`
  if (PASSING_ERRORS.includes(code)) throw new TransientError(answer)
  const advice = status === 403 ? ' Check the credentials and the region.' : ''
  throw new ParquetError(status === 404 ? 'NOT_FOUND' : 'HTTP', `${answer}.${advice}`)
}

export class Bucket {
  readonly name: string
  readonly #options: S3Options
  readonly #fetch: Fetch
  readonly #limits: BucketOptions['limits']
  readonly #endpoint: string | undefined
  readonly #inSlot = limitConcurrency(MAX_CONCURRENT_REQUESTS)
  readonly #signingKeys = new Map<string, ArrayBuffer>()
  #region: string

  constructor(name: string, { s3 = {}, fetch = globalThis.fetch, limits }: BucketOptions) {
    const environment = globalThis.process?.env ?? {}
    this.name = name
    this.#options = s3
    this.#fetch = fetch
    this.#limits = limits
    this.#endpoint = s3.endpoint ?? (environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL || undefined)
    this.#region = s3.region ?? (environment.AWS_REGION || environment.AWS_DEFAULT_REGION || 'us-east-1')
    if (this.#endpoint !== undefined && !(/^https?:\/\//i.test(this.#endpoint) && URL.canParse(this.#endpoint))) {
      throw new ParquetError('INVALID_ARGUMENT', 'The S3 endpoint must be a URL that starts with https:// or http://.')
    }
  }

  /** The bucket and the key of `s3://bucket/key`, in which nothing is escaped. */
  static of(location: string, options: BucketOptions): [Bucket, string] {
    const [, name, key = ''] = /^s3:\/\/(\w[\w.-]*)(?:\/(.*))?$/is.exec(location.trimStart()) ?? []
    if (!name) throw new ParquetError('INVALID_ARGUMENT', 'Expected s3://bucket/key. Credentials go in the s3 option.')
    return [new Bucket(name, options), key]
  }

  locationOf(key: string): string {
    return `s3://${this.name}/${key}`
  }

  async open(key: string, requester: Requester): Promise<ByteSource> {
    return openHttp(
      this.#urlOf(key),
      {
        fetch: (_, init) => this.#send(key, init).then(asPartial),
        name: this.locationOf(key),
        limits: this.#limits,
        inSlot: this.#inSlot,
      },
      requester,
    )
  }

  /** With retries. Resolves to the headers and the text of an answer that is not an error. */
  async call(
    key: string,
    { method, query, body, signal, expectsXml }: Call,
  ): Promise<{ headers: Headers; text: string }> {
    const source = this.locationOf(key)
    const client = new HttpClient(this.#urlOf(key), {
      fetch: (_, init) => this.#send(key, { ...init, method, body: body as BodyInit }, query),
      limits: body
        ? { stallMilliseconds: UPLOAD_STALL_MILLISECONDS + Math.ceil(body.length / SLOWEST_BYTES_PER_MILLISECOND) }
        : this.#limits,
      inSlot: this.#inSlot,
    })
    const attempt = async (): Promise<{ headers: Headers; text: string }> => {
      const response = await client.request(undefined, signal)
      const text = await (await client.readWhole(response, MAX_ANSWER_BYTES, signal))?.text()
      if (text === undefined) throw new ParquetError('HTTP', `The answer of S3 is over ${MAX_ANSWER_BYTES} bytes.`)
      checkAnswer(response, text, expectsXml)
      return { headers: response.headers, text }
    }
    return client.withRetries(attempt, signal).catch(error => Promise.reject(placed(error, { source })))
  }

  #urlOf(key: string, query: Record<string, string> = {}): URL {
    const steps = key.split('/')
    if (steps.includes('.') || steps.includes('..'))
      throw new ParquetError('INVALID_ARGUMENT', 'A key with a step of . or .. cannot be reached by HTTP.')
    if (!isWellFormed(key)) throw new ParquetError('INVALID_ARGUMENT', 'A key must be well-formed Unicode.')
    const host = `s3.${this.#region}.amazonaws.com${this.#region.startsWith('cn-') ? '.cn' : ''}`
    // A dot in a bucket's name does not match Amazon's certificate.
    const amazon = /^[a-z\d-]+$/.test(this.name) ? `https://${this.name}.${host}` : `https://${host}/${this.name}`
    const base = this.#endpoint ? `${this.#endpoint.replace(/\/+$/, '')}/${this.name}` : amazon
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodeStep(value)}`)
    return new URL(`${base}/${steps.map(encodeStep).join('/')}${search.length > 0 ? '?' : ''}${search.join('&')}`)
  }

  async #send(key: string, init: RequestInit, query?: Record<string, string>, mayMove = true): Promise<Response> {
    const [url, region] = [this.#urlOf(key, query).href, this.#region]
    const send = this.#fetch
    const credentials = await resolveCredentials(this.#options.credentials)
    const request = {
      url,
      method: init.method ?? 'GET',
      headers: init.headers,
      service: 's3',
      region,
      cache: this.#signingKeys,
    }
    const headers = credentials ? (await new AwsV4Signer({ ...request, ...credentials }).sign()).headers : init.headers
    // Signing takes time, in which an upload may have been dropped.
    init.signal?.throwIfAborted()
    // A redirect would carry the session's token to another host.
    const response = await send(url, { ...init, headers, redirect: 'manual' })
    const actual = response.headers.get('x-amz-bucket-region')
    if (response.ok || !mayMove || !actual || actual === region || !/^[a-z\d-]+$/.test(actual)) return response
    await response.body?.cancel()
    this.#region = actual
    return this.#send(key, init, query, false)
  }
}

export function openS3(location: string, options: BucketOptions, requester: Requester): Promise<ByteSource> {
  const [bucket, key] = Bucket.of(location, options)
  return bucket.open(key, requester)
}
