import { openFileSink } from '#platform'
import { isS3, type S3Options, s3Text } from '../io/s3/options.js'
import { type Destination, nodeStreamSink, type Sink, webStreamSink } from '../io/sink.js'
import { invalidArgument, ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'

const loadS3Sink = lazy(() => import('../io/s3/sink.js'))

export async function openSink(destination: Destination, options: { s3?: S3Options }): Promise<Sink> {
  if (isS3(destination)) return (await loadS3Sink()).s3Sink(s3Text(destination as string | URL), options)
  if (typeof destination === 'string' || destination instanceof URL) {
    const scheme = /^\s*([a-z][a-z\d+.-]+):\/\//i.exec(String(destination))?.[1].toLowerCase()
    if (scheme && scheme !== 'file')
      throw new ParquetError('UNSUPPORTED', `URLs that start with ${scheme}: cannot be written.`)
    if (openFileSink) return openFileSink(scheme ? new URL(destination) : destination)
    throw new ParquetError('UNSUPPORTED', 'There are no paths here. Pass a WritableStream, or use encodeParquet().')
  }
  const stream = Object(destination)
  if (typeof stream.getWriter === 'function') return webStreamSink(stream)
  if (typeof stream.write === 'function' && typeof stream.on === 'function') return nodeStreamSink(stream)
  throw invalidArgument('the destination', 'a path, a Writable or a WritableStream', destination)
}
