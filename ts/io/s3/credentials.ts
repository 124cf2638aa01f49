import { loadAwsProvider } from '#network'
import { messageOf, ParquetError } from '../../support/errors.js'
import type { S3Credentials, S3Options } from './options.js'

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

/** From the option, or else from the environment's keys. */
async function statedCredentials(given: S3Options['credentials']): Promise<S3Credentials | undefined> {
  if (given === false) return undefined
  if (given) return typeof given === 'function' ? fromProvider(given) : checked(given)
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = globalThis.process?.env ?? {}
  return accessKeyId && secretAccessKey ? checked({ accessKeyId, secretAccessKey, sessionToken }) : undefined
}

const NO_SDK =
  'No credentials were found. Profiles, single sign-on and roles need the package @aws-sdk/credential-provider-node, installed beside marquetry.'
const TOKEN_WITHHELD =
  'The temporary credentials that the AWS SDK found are not sent to s3.endpoint. To use them, set AWS_PROFILE or pass s3.credentials.'

let sdk: { settings: string; provider: Promise<Provider | undefined> } | undefined

/** The SDK's chain keeps the identity that it found first, so other settings need a new one. */
async function sdkProvider(): Promise<Provider | undefined> {
  if (!loadAwsProvider) return undefined
  const settings = JSON.stringify(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_')))
  if (sdk?.settings !== settings) sdk = { settings, provider: loadAwsProvider() }
  return sdk.provider
}

/**
 * The credentials for one bucket. The AWS SDK is often installed for other reasons, and its search can take seconds,
 * so it is asked only when a profile is named or a request needs credentials.
 */
export class BucketCredentials {
  /** Advice for an error, once a search has found nothing. */
  whyUnsigned: string | undefined
  readonly #options: S3Options
  #usesSdk = false

  constructor(options: S3Options) {
    this.#options = options
  }

  /** Undefined for an unsigned request, which public buckets take. */
  async get(areNeeded: boolean): Promise<S3Credentials | undefined> {
    const stated = await statedCredentials(this.#options.credentials)
    if (stated || this.#options.credentials === false || this.whyUnsigned) return stated
    const namesProfile = !!globalThis.process?.env?.AWS_PROFILE
    if (!areNeeded && !namesProfile && !this.#usesSdk) return undefined
    try {
      const provider = await sdkProvider()
      if (!provider) return this.#goUnsigned(loadAwsProvider ? NO_SDK : 'Pass s3.credentials.')
      const found = await fromProvider(provider)
      // A signature gives no secret away, but a session's token is sent as it is.
      if (found.sessionToken && this.#options.endpoint && !namesProfile) return this.#goUnsigned(TOKEN_WITHHELD)
      this.#usesSdk = true
      return found
    } catch (error) {
      if (this.#usesSdk) throw error
      return this.#goUnsigned(messageOf(error))
    }
  }

  #goUnsigned(why: string): undefined {
    this.whyUnsigned = `The request was not signed. ${why}`
  }
}
