import { deflaters } from '#deflaters'
import { Codec } from '../../format/enums.js'
import { selectEncoder } from '../../platform/select-backend.js'
import { threadLimiter } from '../../support/concurrency.js'
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import type { ChunkEngine } from '../encode/chunk-writer.js'
import type { Encryptor } from '../encrypt/encrypt.js'
import type { CodecName, WriteOptions } from '../options.js'

/** What all the files of a write share. */
export interface Engine extends ChunkEngine {
  encryptor?: Encryptor
}

const loadEncrypt = lazy(() => import('../encrypt/encrypt.js'))

const DEFAULT_PAGE_BYTES = 2 ** 20

const CODECS: Record<CodecName, number> = {
  snappy: Codec.SNAPPY,
  zstd: Codec.ZSTD,
  gzip: Codec.GZIP,
  brotli: Codec.BROTLI,
  lz4: Codec.LZ4_RAW,
  none: Codec.UNCOMPRESSED,
}

export async function startEngine(options: WriteOptions, signal: AbortSignal): Promise<Engine> {
  const { backend, encoder } = await selectEncoder(options.backend)
  const { codec: name = 'snappy', level, pageBytes = DEFAULT_PAGE_BYTES, threads } = options
  const codec = CODECS[name]
  if (!encoder.codecs.includes(codec) && !deflaters.has(codec)) {
    const reason = `The ${backend.name} back end has no ${name} compressor. Use the native or wasm back end, or another codec.`
    throw new ParquetError('UNSUPPORTED', reason)
  }
  const encryptor = options.encryption && (await (await loadEncrypt()).startEncryptor(options.encryption))
  return {
    backend,
    encoder,
    encryptor,
    codec,
    level,
    pageBytes,
    onThread: threadLimiter(threads, backend.threads, signal),
  }
}
