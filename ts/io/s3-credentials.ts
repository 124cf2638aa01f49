import { messageOf, ParquetError } from '../errors.js'
import type { S3Credentials, S3Options } from './s3-options.js'

type Provider = () => S3Credentials | Promise<S3Credentials>

/** A provider is asked again this long before its credentials expire, or this often if they do not say. */
const REFRESH_MILLISECONDS = 300_000

/** Kept by provider, since each file of a list or a split is opened on its own. */
const provided = new WeakMap<Provider, { credentials: Promise<S3Credentials>; until: number }>()

async function fromProvider(provider: Provider): Promise<S3Credentials> {
  let answer = provided.get(provider)
  if (!answer || Date.now() > answer.until) {
    answer = { credentials: Promise.resolve().then(provider), until: Date.now() + REFRESH_MILLISECONDS }
    provided.set(provider, answer)
  }
  try {
    const credentials = await answer.credentials.catch(cause => {
      throw new ParquetError('HTTP', `The provider of S3 credentials failed: ${messageOf(cause)}`, { cause })
    })
    if (credentials?.expiration) answer.until = new Date(credentials.expiration).getTime() - REFRESH_MILLISECONDS
    return checked(credentials)
  } catch (error) {
    provided.delete(provider)
    throw error
  }
}

/** The platform's own complaint about a header would quote the token. */
function checked(credentials: S3Credentials): S3Credentials {
  const { accessKeyId, secretAccessKey, sessionToken } = Object(credentials)
  const texts = [accessKeyId, secretAccessKey, ...(sessionToken ? [sessionToken] : [])]
  if (texts.every(text => typeof text === 'string' && /^[ -~]+$/.test(text)))
    return { accessKeyId, secretAccessKey, sessionToken }
  throw new ParquetError(
    'INVALID_ARGUMENT',
    'S3 credentials need an accessKeyId and a secretAccessKey. These and any sessionToken must be one line of ASCII.',
  )
}

/** Undefined for unsigned requests, which public buckets take. */
export async function resolveCredentials(given: S3Options['credentials']): Promise<S3Credentials | undefined> {
  if (given === false) return undefined
  if (given) return typeof given === 'function' ? fromProvider(given) : checked(given)
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = globalThis.process?.env ?? {}
  return accessKeyId && secretAccessKey ? checked({ accessKeyId, secretAccessKey, sessionToken }) : undefined
}
