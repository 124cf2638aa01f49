import { openPath } from '#platform'
import type { HttpOptions } from '../io/http/client.js'
import { isUrl } from '../io/location.js'
import { blobSource, bytesSource, customSource, isBuffer } from '../io/memory.js'
import { isS3, type S3Options, s3Text } from '../io/s3/options.js'
import type { ByteSource, Requester, Source } from '../io/source.js'
import { invalidArgument, ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'

const loadHttp = lazy(() => import('../io/http/open.js'))

const loadS3 = lazy(() => import('../io/s3/bucket.js'))

function parseUrl(text: string, base?: string): URL {
  // The text is left out of the message: it may hold a password.
  if (!URL.canParse(text, base)) throw new ParquetError('INVALID_ARGUMENT', 'The source is not a valid URL.')
  return new URL(text, base)
}

async function openUrl(url: URL, options: HttpOptions, requester: Requester): Promise<ByteSource> {
  if (url.protocol === 'file:' && openPath) return openPath(url)
  if (!['http:', 'https:', 'blob:', 'data:'].includes(url.protocol)) {
    throw new ParquetError('UNSUPPORTED', `URLs that start with ${url.protocol} cannot be read here.`)
  }
  return (await loadHttp()).openHttp(url, options, requester)
}

export async function openSource(
  source: Source,
  options: HttpOptions & { s3?: S3Options },
  requester: Requester,
): Promise<ByteSource> {
  if (isS3(source)) return (await loadS3()).openS3(s3Text(source as string | URL), options, requester)
  if (source instanceof URL) return openUrl(source, options, requester)
  if (typeof source === 'string') {
    if (isUrl(source) || /^\s*blob:/i.test(source)) return openUrl(parseUrl(source), options, requester)
    if (openPath) return openPath(source)
    return openUrl(parseUrl(source, globalThis.document?.baseURI ?? globalThis.location?.href), options, requester)
  }
  if (ArrayBuffer.isView(source) || isBuffer(source)) return bytesSource(source)
  if (source instanceof Blob) return blobSource(source)
  if (typeof source?.slice === 'function' && 'byteLength' in source) return customSource(source)
  throw invalidArgument('the source', 'a path, a URL, bytes, a Blob or { byteLength, slice }', source)
}
