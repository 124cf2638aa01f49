// The few calls of the S3 API that are needed, signed by aws4fetch.
import { AwsV4Signer } from 'aws4fetch'
import { defaultFetch, md5 } from '#network'
import { limitConcurrency } from '../../support/concurrency.js'
import { ParquetError, placed } from '../../support/errors.js'
import { isWellFormed } from '../../support/validate.js'
import { type ClientOptions, HttpClient } from '../http/client.js'
import { discard, type Fetch } from '../http/exchange.js'
import { openHttp } from '../http/open.js'
import type { ByteSource, Requester } from '../source.js'
import { checkAnswer, errorOf, isRefusal, readErrorCode } from './answers.js'
import { BucketCredentials } from './credentials.js'
import type { S3Credentials, S3Options } from './options.js'

const MAX_CONCURRENT_REQUESTS = 64
/** Several times a page of a thousand of the longest keys. */
const MAX_ANSWER_BYTES = 2 ** 24
/** Fetch tells nothing of an upload's progress, and a server may join the parts before it answers. */
const UPLOAD_STALL_MILLISECONDS = 300_000
const SLOWEST_BYTES_PER_MILLISECOND = 16
/** How servers refuse a form of range. The reader then asks in another way. */
const RANGE_ERRORS = ['InvalidRange', 'InvalidArgument', 'NotImplemented', undefined]

export type BucketOptions = { s3?: S3Options } & Pick<ClientOptions, 'fetch' | 'headers' | 'limits'>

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
  /** Of a PUT. */
  headers?: Record<string, string>
  signal?: AbortSignal
  /** The answer counts only if it is a whole XML document. */
  expectsXml?: boolean
  /** A refusal is expected, and is no reason to look for credentials. */
  mayBeRefused?: boolean
}

/** S3 refuses a body that does not match, and Object Lock demands it. Amazon and R2 both take MD5 for a part. */
async function checksumOf(body: Uint8Array | string): Promise<Record<string, string>> {
  const digest = await md5?.(body)
  if (digest) return { 'content-md5': digest }
  // Web Crypto has no MD5, but the hash that is signed protects the body too.
  const bytes = typeof body === 'string' ? new TextEncoder().encode(body) : body
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as BufferSource))
  return { 'x-amz-content-sha256': Array.from(hash, byte => byte.toString(16).padStart(2, '0')).join('') }
}

export class Bucket {
  readonly name: string
  readonly partBytes: number | undefined
  readonly #credentials: BucketCredentials
  readonly #headers: BucketOptions['headers']
  readonly #fetch: Fetch
  readonly #limits: BucketOptions['limits']
  readonly #endpoint: string | undefined
  readonly #inSlot = limitConcurrency(MAX_CONCURRENT_REQUESTS)
  readonly #signingKeys = new Map<string, ArrayBuffer>()
  #region: string

  constructor(name: string, { s3 = {}, fetch = defaultFetch, headers, limits }: BucketOptions) {
    const environment = globalThis.process?.env ?? {}
    this.name = name
    this.partBytes = s3.partBytes
    this.#credentials = new BucketCredentials(s3)
    this.#headers = headers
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
    let isOpen = false
    const fetch: Fetch = async (_, init) => {
      const response = await this.#send(key, init)
      if (response.ok) return asPartial(response)
      const { status } = response
      const code = await readErrorCode(response)
      const refusesRange =
        new Headers(init.headers).has('range') && [400, 416, 501].includes(status) && RANGE_ERRORS.includes(code)
      // The reader reports an object that disappears during a read as changed.
      if (refusesRange || (isOpen && status === 404)) return new Response(null, { status })
      throw errorOf(response, code, this.#credentials.whyUnsigned)
    }
    const options = { name: this.locationOf(key), headers: this.#headers, limits: this.#limits, inSlot: this.#inSlot }
    const source = await openHttp(this.#urlOf(key), { ...options, fetch }, requester)
    isOpen = true
    return source
  }

  /** For plain GET requests. An answer that is not a success is thrown. */
  clientFor(key: string): HttpClient {
    const fetch: Fetch = async (_, init) => {
      const response = await this.#send(key, init)
      if (response.ok) return response
      throw errorOf(response, await readErrorCode(response), this.#credentials.whyUnsigned)
    }
    const options = { name: this.locationOf(key), headers: this.#headers, limits: this.#limits, inSlot: this.#inSlot }
    return new HttpClient(this.#urlOf(key), { ...options, fetch })
  }

  /** With retries. Resolves to the headers and the text of an answer that is not an error. */
  async call(
    key: string,
    { method, query, body, headers, signal, expectsXml, mayBeRefused }: Call,
  ): Promise<{ headers: Headers; text: string }> {
    const source = this.locationOf(key)
    const fetch: Fetch = async (_, init) => {
      // With a cache mode, fetch adds a Cache-Control header, which S3 would store on the object.
      const cache = method === 'GET' ? init.cache : undefined
      const response = await this.#send(key, { ...init, method, cache, body: body as BodyInit }, query, mayBeRefused)
      if (response.ok) return response
      throw errorOf(response, await readErrorCode(response), this.#credentials.whyUnsigned)
    }
    const checksum = method === 'PUT' ? await checksumOf(body ?? '') : undefined
    const client = new HttpClient(this.#urlOf(key), {
      fetch,
      headers: method === 'GET' ? this.#headers : { ...checksum, ...headers },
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

  /** Repeats a request that was unsigned and refused, if credentials can be found. */
  async #send(key: string, init: RequestInit, query?: Call['query'], mayBeRefused = false): Promise<Response> {
    const credentials = await this.#credentials.get(init.method !== undefined && init.method !== 'GET')
    const response = await this.#sendAs(credentials, key, init, query)
    if (credentials || mayBeRefused || !isRefusal(response.status)) return response
    const found = await this.#credentials.get(true)
    if (!found) return response
    discard(response)
    return this.#sendAs(found, key, init, query)
  }

  async #sendAs(
    credentials: S3Credentials | undefined,
    key: string,
    init: RequestInit,
    query: Call['query'],
    mayMove = true,
  ): Promise<Response> {
    const [url, region] = [this.#urlOf(key, query).href, this.#region]
    const send = this.#fetch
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
    return this.#sendAs(credentials, key, init, query, false)
  }
}

export function openS3(location: string, options: BucketOptions, requester: Requester): Promise<ByteSource> {
  const [bucket, key] = Bucket.of(location, options)
  return bucket.open(key, requester)
}
