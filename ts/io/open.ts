import { openPath } from '#platform'
import { invalidArgument, ParquetError } from '../errors.js'
import { blobSource, bytesSource, customSource, isBuffer } from './memory.js'
import type { ByteSource, Source } from './source.js'

const isUrlText = (text: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(text)

function openUrl(url: URL): Promise<ByteSource> {
  if (url.protocol === 'file:') return openPath(url)
  throw new ParquetError('UNSUPPORTED', `URLs that start with ${url.protocol} cannot be read.`)
}

export async function openSource(source: Source): Promise<ByteSource> {
  if (source instanceof URL) return openUrl(source)
  if (typeof source === 'string') {
    if (!isUrlText(source)) return openPath(source)
    // The text is left out of the message: it may hold a password.
    if (!URL.canParse(source)) throw new ParquetError('INVALID_ARGUMENT', 'The source is not a valid URL.')
    return openUrl(new URL(source))
  }
  if (ArrayBuffer.isView(source) || isBuffer(source)) return bytesSource(source)
  if (source instanceof Blob) return blobSource(source)
  if (typeof source?.slice === 'function' && 'byteLength' in source) return customSource(source)
  throw invalidArgument('the source', 'a path, a URL, bytes, a Blob or { byteLength, slice }', source)
}
