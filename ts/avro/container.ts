// An object container file that is in memory: a header, then compressed blocks of values.
import { damaged } from '../support/damage.js'
import { ParquetError } from '../support/errors.js'
import { type Limits, overLimit } from '../support/limits.js'
import { decompressorOf } from './codecs.js'
import { mapReader, type Reader, readerOf } from './datum.js'
import { Decoder } from './decoder.js'
import { type AvroType, parseSchema } from './schema.js'

const MAGIC = Uint8Array.of(0x4f, 0x62, 0x6a, 1)
const SYNC_BYTES = 16

export interface Header {
  schema: AvroType
  /** A value of the header's metadata, as text. */
  textOf(key: string): string | undefined
}

export interface ContainerOptions<Value> {
  /** The file's name in errors. */
  source: string
  /** `footerBytes` bounds the blocks of one file together, decompressed. */
  limits: Limits
  /** By default, every field is read. */
  readerFor?(header: Header): Reader<Value>
  /** Is told by how many bytes each block grew, and may throw. */
  onGrowth?(byteLength: number): void
  /** Files that are given the same map, and have the same schema, get the same object for it. */
  schemas?: Map<string, AvroType>
}

const readMetadata = mapReader(decoder => decoder.bytes())

function readHeader(file: Decoder, schemas = new Map<string, AvroType>()): Header {
  if (!file.matches(MAGIC)) throw new Error('it does not start with "Obj"')
  const metadata = readMetadata(file)
  const textOf = (key: string): string | undefined => metadata.get(key) && new TextDecoder().decode(metadata.get(key))
  const text = textOf('avro.schema') ?? ''
  const schema = schemas.get(text) ?? parseSchema(JSON.parse(text))
  schemas.set(text, schema)
  return { schema, textOf }
}

/** The values of each block in turn. */
export function* readContainer<Value = unknown>(
  bytes: Uint8Array,
  options: ContainerOptions<Value>,
): Generator<Value[]> {
  const { source, limits } = options
  try {
    const file = new Decoder(bytes)
    const header = readHeader(file, options.schemas)
    const sync = file.fixed(SYNC_BYTES)
    const decompress = decompressorOf(header.textOf('avro.codec') ?? 'null')
    const read = options.readerFor?.(header) ?? (readerOf(header.schema) as Reader<Value>)
    for (let bytesLeft = limits.footerBytes; !file.isAtEnd; ) {
      const [count, stored] = [file.int(), file.bytes()]
      if (!file.matches(sync)) throw new Error('a block does not end with the sync marker')
      const plain = decompress(stored, bytesLeft)
      if (!plain)
        throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'footerBytes', 'The Avro data is too large'))
      bytesLeft -= plain.length
      options.onGrowth?.(plain.length - stored.length)
      const block = new Decoder(plain)
      block.expect(count)
      const values: Value[] = []
      while (values.length < count) values.push(read(block))
      if (!block.isAtEnd) throw new Error('a block is longer than its values')
      yield values
    }
  } catch (error) {
    throw damaged('Avro', error, { source })
  }
}
