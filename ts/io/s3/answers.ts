// What S3 says in its XML answers, and the errors that they become.
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { isTransientStatus, requestedDelay, TransientError } from '../http/client.js'

/** They also come with a status that is not retried: 200 when an upload is completed, and 400. */
const PASSING_ERRORS = ['BadDigest', 'InternalError', 'RequestTimeout', 'ServiceUnavailable', 'SlowDown']
/** The code is at the start of an error. */
const ERROR_CHARACTERS = 4096

const ADVICE = new Map([
  ['ExpiredToken', 'Renew the credentials.'],
  ['InvalidObjectState', 'The object is archived. Restore it first.'],
  ['RequestTimeTooSkewed', "Set this computer's clock."],
])

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

/** The texts of all elements of this name. S3 answers in a flat, fixed form, with no attributes where it matters. */
export function textsOf(xml: string, element: string): string[] {
  return Array.from(xml.matchAll(new RegExp(`<${element}>([^<]*)</${element}>`, 'g')), ([, text]) =>
    text.replace(/&(#?)(x?)(\w+);/g, (entity, isNumber, isHex, name) =>
      isNumber ? String.fromCodePoint(Number.parseInt(name, isHex ? 16 : 10)) : (ENTITIES[name] ?? entity),
    ),
  )
}

/** How servers turn down a request for its credentials. Cloudflare R2 answers an unsigned one with 400. */
export const isRefusal = (status: number | undefined): boolean => status === 400 || status === 401 || status === 403

/** The `cause` of an error that S3 answered. */
export interface Failure {
  status: number
  code: string | undefined
}

export const failureOf = (error: Error): Partial<Failure> => Object(error.cause)

/** Only the code is kept: the rest quotes the request. */
const codeIn = (text: string): string | undefined => textsOf(text, 'Code')[0]?.replace(/\W/g, '')

/** Uses up the body of a response that failed. */
export async function readErrorCode({ body }: Response): Promise<string | undefined> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader()
  let text = ''
  while (reader && text.length < ERROR_CHARACTERS) {
    const piece = await reader.read().catch(ignore)
    if (!piece || piece.done) break
    text += piece.value
  }
  reader?.cancel().catch(ignore)
  return codeIn(text)
}

/** `whyUnsigned` tells why the request had no credentials, if it had none. */
export function errorOf(response: Response, code: string | undefined, whyUnsigned?: string): Error {
  const { status } = response
  const answer = `S3 answered ${code ?? 'an error'} (HTTP ${status})`
  if (isTransientStatus(status) || PASSING_ERRORS.includes(code ?? ''))
    return new TransientError(answer, requestedDelay(response))
  const advice =
    ADVICE.get(code ?? '') ??
    (isRefusal(status) ? whyUnsigned : undefined) ??
    (status === 403 ? 'Check the credentials and the region.' : '')
  const cause: Failure = { status, code }
  return new ParquetError(status === 404 ? 'NOT_FOUND' : 'HTTP', `${answer}. ${advice}`.trimEnd(), { cause })
}

/** Completing an upload can fail after its status has gone out, and spaces keep the connection open until then. */
export function checkAnswer(response: Response, text: string, expectsXml: boolean | undefined): void {
  const root = /^\s*(?:<\?xml[^>]*>\s*)?<([\w:]+)/.exec(text)?.[1]
  if (root === 'Error') throw errorOf(response, codeIn(text))
  if (expectsXml && !text.trimEnd().endsWith(`</${root}>`)) throw new TransientError('the answer of S3 broke off')
}
