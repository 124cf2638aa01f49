// Avro's object container file: a header, then compressed blocks of rows.
import { randomBytes } from 'node:crypto'
import { promisify } from 'node:util'
import { deflateRaw, inflateRaw } from 'node:zlib'
import { decompressorOf } from '../../avro/codecs.js'
import { Decoder } from '../../avro/decoder.js'
import { compress } from '../../codecs/compress.js'
import { Output } from '../../codecs/output.js'
import { Codec } from '../../format/enums.js'
import type { ByteReader } from '../../io/byte-reader.js'
import { crc32 } from '../../support/crc32.js'
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { Encoder } from './encode.js'

export type AvroCodec = 'deflate' | 'snappy' | 'none'

export interface Block {
  rowCount: number
  bytes: Uint8Array
}

export interface Header {
  schema: unknown
  codec: string
  sync: Buffer
}

const MAGIC = Buffer.from('Obj\x01')
const SYNC_BYTES = 16
const MAX_LONG_BYTES = 10
const MAX_BLOCK_BYTES = 2 ** 30
/** zlib works on the threads of libuv, of which there are four. */
const BLOCKS_AHEAD = 4
/** The default of 6 saves about a tenth of the bytes, and takes longer than all the rest of a conversion. */
const DEFLATE_LEVEL = 1
const MIN_EARLY_BYTES = 2 ** 13
const MAX_EARLY_BYTES = 2 ** 23

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

function toSnappy(bytes: Uint8Array): Uint8Array {
  const out = new Output()
  compress(Codec.SNAPPY, bytes, out)
  const checksum = Buffer.alloc(4)
  checksum.writeUInt32BE(crc32(bytes))
  out.bytes(checksum)
  return out.finish()
}

type Transform = (bytes: Uint8Array) => Uint8Array | Promise<Uint8Array>

const COMPRESSORS: Record<AvroCodec, Transform> = {
  none: bytes => bytes,
  deflate: bytes => promisify(deflateRaw)(bytes, { level: DEFLATE_LEVEL, chunkSize: bytes.length + 1024 }),
  snappy: toSnappy,
}

async function takeLong(reader: ByteReader): Promise<number> {
  const last = (await reader.peek(MAX_LONG_BYTES)).findIndex(byte => byte < 128)
  return new Decoder(await reader.take(last < 0 ? MAX_LONG_BYTES : last + 1)).int()
}

const takeBytes = async (reader: ByteReader): Promise<Buffer> => asBuffer(await reader.take(await takeLong(reader)))

export async function readHeader(reader: ByteReader): Promise<Header> {
  if (!MAGIC.equals(await reader.peek(MAGIC.length)))
    throw new ParquetError('INVALID_VALUE', 'This is not an Avro container file: it does not start with "Obj".')
  await reader.take(MAGIC.length)
  const metadata = new Map<string, string>()
  for (let count = await takeLong(reader); count !== 0; count = await takeLong(reader)) {
    // A negative count is followed by a size in bytes.
    if (count < 0) await takeLong(reader)
    for (let left = Math.abs(count); left > 0; left--)
      metadata.set(String(await takeBytes(reader)), String(await takeBytes(reader)))
  }
  const schema = JSON.parse(metadata.get('avro.schema') ?? '')
  return { schema, codec: metadata.get('avro.codec') ?? 'null', sync: asBuffer(await reader.take(SYNC_BYTES)) }
}

/** Results in order, while the work on a few later items goes on. */
async function* mapAhead<Item, Result>(
  items: AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const ahead: Promise<Result>[] = []
  for await (const item of items) {
    const result = work(item)
    result.catch(ignore)
    if (ahead.push(result) > BLOCKS_AHEAD) yield await (ahead.shift() as Promise<Result>)
  }
  for (const result of ahead) yield await result
}

async function* storedBlocks(reader: ByteReader, sync: Buffer): AsyncGenerator<Block> {
  while (!(await reader.isAtEnd())) {
    const rowCount = await takeLong(reader)
    const bytes = await takeBytes(reader)
    if (!sync.equals(await reader.take(SYNC_BYTES))) throw new Error('a block does not end with the sync marker')
    yield { rowCount, bytes }
  }
}

export async function* readBlocks(reader: ByteReader, { codec, sync }: Header): AsyncGenerator<Block> {
  const decompress = decompressorOf(codec)
  // Blocks of a usual size are inflated on other threads. The rest, and damaged ones, wait for their turn.
  const inflateEarly = async (block: Block): Promise<Block & { plain?: Uint8Array }> => {
    const { length } = block.bytes
    if (codec !== 'deflate' || length < MIN_EARLY_BYTES || length > MAX_EARLY_BYTES) return block
    const options = { maxOutputLength: MAX_EARLY_BYTES, chunkSize: 4 * length }
    return { ...block, plain: await promisify(inflateRaw)(block.bytes, options).catch(() => undefined) }
  }
  for await (const { rowCount, bytes: stored, plain } of mapAhead(storedBlocks(reader, sync), inflateEarly)) {
    const bytes = plain ?? decompress(stored, MAX_BLOCK_BYTES)
    if (!bytes) throw new ParquetError('LIMIT_EXCEEDED', `An Avro block holds more than ${MAX_BLOCK_BYTES} bytes.`)
    yield { rowCount, bytes: new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length) }
  }
}

export async function* writeContainer(
  schema: unknown,
  blocks: AsyncIterable<Block>,
  codec: AvroCodec,
): AsyncGenerator<Uint8Array> {
  const sync = randomBytes(SYNC_BYTES)
  const metadata = { 'avro.schema': JSON.stringify(schema), 'avro.codec': codec === 'none' ? 'null' : codec }
  const header = new Encoder()
  header.long(Object.keys(metadata).length)
  for (const text of Object.entries(metadata).flat()) header.sized(Buffer.from(text))
  header.long(0)
  yield Buffer.concat([MAGIC, header.finish(), sync])
  const frame = async ({ rowCount, bytes }: Block): Promise<Uint8Array> => {
    const stored = await COMPRESSORS[codec](bytes)
    const sizes = new Encoder()
    sizes.long(rowCount)
    sizes.long(stored.length)
    return Buffer.concat([sizes.finish(), stored, sync])
  }
  yield* mapAhead(blocks, frame)
}
