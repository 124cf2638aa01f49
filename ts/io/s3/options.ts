import { ParquetError } from '../../support/errors.js'
import { checkOptions, isWhole, type Rule, type Rules, rule, text } from '../../support/validate.js'

export interface S3Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
  expiration?: Date
}

export interface S3Options {
  region?: string
  /** Of an S3-compatible server; buckets are then addressed by path. */
  endpoint?: string
  /** A provider of the AWS SDK fits here. False sends no credentials, whatever the environment holds. */
  credentials?: S3Credentials | (() => S3Credentials | Promise<S3Credentials>) | false
  /** The size of an upload's parts, of which an object can have 10,000. */
  partBytes?: number
}

const RULES: Rules<S3Options> = {
  region: rule("a region such as 'eu-west-1'", value => typeof value === 'string' && /^[\w-]+$/.test(value)),
  endpoint: text,
  partBytes: rule('5 MiB to 1 GiB', value => isWhole(value) && value >= 5 * 2 ** 20 && value <= 2 ** 30),
  credentials(value, name) {
    const { accessKeyId, secretAccessKey } = Object(value)
    if (
      value === false ||
      typeof value === 'function' ||
      (typeof accessKeyId === 'string' && typeof secretAccessKey === 'string')
    )
      return
    // What was received is not shown, as it may be a key.
    throw new ParquetError(
      'INVALID_ARGUMENT',
      `Expected { accessKeyId, secretAccessKey }, a function or false for ${name}.`,
    )
  },
}

export const s3Rule: Rule = (value, name) => checkOptions(value, RULES, name)

export const isS3 = (location: unknown): boolean =>
  (typeof location === 'string' || location instanceof URL) && /^\s*s3:\/\//i.test(String(location))

/** A URL object has escaped the key, though not a stray `%` in it, and a string has not. */
export const s3Text = (location: string | URL): string =>
  typeof location === 'string' ? location : decodeURIComponent(location.href.replace(/%(?![\da-f]{2})/gi, '%25'))
