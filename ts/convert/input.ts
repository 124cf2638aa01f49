// Any input as bytes that can be read more than once.
import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { openScratchFile } from '../io/file-sink.js'
import { isUrl } from '../io/location.js'
import { isS3 } from '../io/s3/options.js'
import type { ByteSource, Source } from '../io/source.js'
import { openSource } from '../platform/open-source.js'
import { emptyStats } from '../read/file/stats.js'
import { throwIfAborted, unlessAborted } from '../support/abort.js'
import { messageOf, ParquetError } from '../support/errors.js'
import { ignore } from '../support/promises.js'
import type { Input } from './format.js'
import type { ConvertOptions } from './options.js'

export type FileSource = Source | AsyncIterable<Uint8Array | string>

const LOCAL_BLOCK_BYTES = 2 ** 16
const LENT_BLOCK_BYTES = 2 ** 19
const REMOTE_BLOCK_BYTES = 2 ** 22
const HEAD_BYTES = 256

/** What has to be closed when a conversion ends. */
export type Resources = { close(): Promise<void> }[]

export const isPath = (place: unknown): place is string | URL => typeof place === 'string' || place instanceof URL

const GLOB = /[*?[{]/

/** What exists under this very name is no glob, whatever its characters. */
export async function namesMany(path: string): Promise<boolean> {
  if (isS3(path)) return path.endsWith('/')
  if (isUrl(path)) return false
  return stat(path).then(
    stats => stats.isDirectory(),
    () => GLOB.test(path),
  )
}

export async function spool(
  stream: AsyncIterable<Uint8Array | string>,
  { tempFolder, signal, encryption }: ConvertOptions,
  resources: Resources,
): Promise<Source> {
  if (encryption) {
    const reason = 'This input would be copied to a temporary file unencrypted. Give a file, or leave out encryption.'
    throw new ParquetError('UNSUPPORTED', reason)
  }
  const file = await openScratchFile(tempFolder)
  resources.push(file)
  const copy = async (): Promise<void> => {
    for await (const part of stream) await file.sink.write(typeof part === 'string' ? Buffer.from(part) : part)
  }
  await unlessAborted(copy(), signal)
  return file
}

async function* gunzip(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* pipeline(Readable.from(blocks), createGunzip({ chunkSize: LOCAL_BLOCK_BYTES }), ignore)
  } catch (cause) {
    if (cause instanceof ParquetError) throw cause
    throw new ParquetError('INVALID_VALUE', `The gzip stream is damaged: ${messageOf(cause)}.`, { cause })
  }
}

export interface OpenInput extends Input {
  /** Undefined if it is gzipped. */
  source: ByteSource | undefined
  /** The first bytes, a character for each. */
  head: string
}

export async function seekable(from: FileSource, options: ConvertOptions, resources: Resources): Promise<Source> {
  if (Symbol.asyncIterator in Object(from)) return spool(from as AsyncIterable<Uint8Array>, options, resources)
  const stats = typeof from === 'string' ? await stat(from).catch(ignore) : undefined
  return stats?.isFIFO() ? spool(createReadStream(from as string), options, resources) : (from as Source)
}

export async function openInput(from: FileSource, options: ConvertOptions, resources: Resources): Promise<OpenInput> {
  const { signal, s3 } = options
  const requester = { signal, traffic: emptyStats() }
  const source = await openSource(await seekable(from, options, resources), { s3 }, requester)
  resources.push(source)
  return inputOf(source, options, resources)
}

export async function inputOf(source: ByteSource, options: ConvertOptions, resources: Resources): Promise<OpenInput> {
  const { signal, onProgress } = options
  const requester = { signal, traffic: emptyStats() }
  const { byteLength, name } = source
  const read = async (start: number, length: number, memory?: Buffer): Promise<Buffer> => {
    throwIfAborted(signal)
    const wanted = Math.min(length, byteLength - start)
    const bytes = memory?.subarray(0, wanted) ?? Buffer.alloc(wanted)
    if (bytes.length > 0) await source.read(start, bytes, requester)
    return bytes
  }
  async function* blocks(pass?: number, isLent = false): AsyncGenerator<Uint8Array> {
    const step = source.costs.isRemote ? REMOTE_BLOCK_BYTES : isLent ? LENT_BLOCK_BYTES : LOCAL_BLOCK_BYTES
    const memory = isLent ? Buffer.alloc(Math.min(step, byteLength)) : undefined
    for (let start = 0; start < byteLength; start += step) {
      yield await read(start, step, memory)
      if (pass) onProgress?.({ pass, share: Math.min((start + step) / byteLength, 1) })
    }
    source.checkUnchanged?.()
  }
  let head = await read(0, HEAD_BYTES)
  const isGzip = head[0] === 0x1f && head[1] === 0x8b
  if (isGzip) {
    for await (const block of gunzip(blocks())) {
      head = Buffer.from(block.subarray(0, HEAD_BYTES))
      break
    }
  }
  let passes = 0
  return {
    name,
    source: isGzip ? undefined : source,
    head: head.toString('latin1'),
    open: manner => (isGzip ? gunzip(blocks(++passes)) : blocks(++passes, manner?.isLent)),
    seekable: async () =>
      isGzip ? openSource(await spool(gunzip(blocks()), options, resources), {}, requester) : source,
  }
}
