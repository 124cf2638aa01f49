import type { Footer } from '../../format/footer.js'
import type { ByteSource, Source, Traffic } from '../../io/source.js'
import { openSource } from '../../platform/open-source.js'
import { throwIfAborted, unlessAborted } from '../../support/abort.js'
import { ParquetError, placed } from '../../support/errors.js'
import { IndexCache } from './cache.js'
import type { OpenFile } from './context.js'
import { loadFooter } from './load-footer.js'
import type { ResolvedOptions } from './options.js'

const FILE_CLOSED = new ParquetError('CLOSED', 'The file has been closed.')

export function withFooter(source: ByteSource, footer: Footer, { limits }: ResolvedOptions): OpenFile {
  const closing = new AbortController()
  const close = (): Promise<void> => {
    closing.abort(FILE_CLOSED)
    return source.close()
  }
  return { source, footer, cache: new IndexCache(limits.cacheBytes), closed: closing.signal, close }
}

export async function open(input: Source, options: ResolvedOptions, traffic: Traffic): Promise<OpenFile> {
  const { signal } = options
  throwIfAborted(signal)
  const source = await openSource(input, options, { signal, traffic }).catch(error => Promise.reject(placed(error, {})))
  try {
    const footer = await unlessAborted(loadFooter(source, { signal, traffic }, options), signal)
    return withFooter(source, footer, options)
  } catch (error) {
    await source.close()
    throw placed(error, { source: source.name })
  }
}

export async function withFile<R>(
  source: Source,
  options: ResolvedOptions,
  traffic: Traffic,
  use: (file: OpenFile) => R | Promise<R>,
): Promise<R> {
  const file = await open(source, options, traffic)
  try {
    return await use(file)
  } finally {
    await file.close()
  }
}
