// The framing of Arrow IPC. flechette codes whole tables, so a file is taken apart and put together by message.
import { ParquetError } from '../../errors.js'
import type { ByteReader } from '../byte-reader.js'

export const MAGIC = Buffer.from('ARROW1\0\0')
export const END_OF_STREAM = Buffer.from([255, 255, 255, 255, 0, 0, 0, 0])
export const MessageType = { SCHEMA: 1, DICTIONARY: 2, RECORDS: 3 }
const CONTINUATION = -1
const VERSION_5 = 4
const BLOCK_BYTES = 24

export interface Message {
  type: number
  /** All of it: prefix, metadata and body. */
  bytes: Buffer
  /** A flatbuffer. */
  metadata: Buffer
  bodyLength: number
  /** Where `metadata` has the table of the schema or batch. */
  headerOffset: number
}

/** Where a message is in a file. */
export interface Block {
  byteOffset: number
  metadataLength: number
  bodyLength: number
}

/** Where a flatbuffer's table keeps a field. 0 if the field has its default. */
function fieldOffset(buffer: Buffer, table: number, index: number): number {
  const vtable = table - buffer.readInt32LE(table)
  const slot = 4 + 2 * index
  const offset = slot < buffer.readUInt16LE(vtable) ? buffer.readUInt16LE(vtable + slot) : 0
  return offset && table + offset
}

export function dictionaryOf({ metadata, headerOffset }: Message): { id: bigint; isDelta: boolean } {
  const [id, , isDelta] = [0, 1, 2].map(index => fieldOffset(metadata, headerOffset, index))
  return { id: id ? metadata.readBigInt64LE(id) : 0n, isDelta: isDelta > 0 && metadata[isDelta] > 0 }
}

async function readMessage(reader: ByteReader): Promise<Message | undefined> {
  // Before Arrow 0.15 the length came first.
  const prefix = await reader.take((await reader.peek(8)).indexOf(END_OF_STREAM.subarray(0, 4)) === 0 ? 8 : 4)
  const metadata = await reader.take(prefix.readInt32LE(prefix.length - 4))
  if (metadata.length === 0) return undefined
  const [type, header, body] = [1, 2, 3].map(index => fieldOffset(metadata, metadata.readUInt32LE(0), index))
  const bodyLength = body && Number(metadata.readBigInt64LE(body))
  // The copy also aligns the body, as typed arrays need.
  const bytes = Buffer.concat([prefix, metadata, await reader.take(bodyLength)])
  return { type: metadata[type], bytes, metadata, bodyLength, headerOffset: header + metadata.readUInt32LE(header) }
}

/** A file is a stream between a magic number and a footer. Only a stream may end without its marker. */
export async function* readMessages(reader: ByteReader): AsyncGenerator<Message> {
  const start = await reader.peek(MAGIC.length)
  const isFile = MAGIC.equals(start)
  if (isFile) {
    await reader.take(MAGIC.length)
    // arrow-rs pads the magic number to 64 bytes.
    while (Buffer.alloc(8).equals(await reader.peek(8))) await reader.take(8)
  } else if (start.length < 8 || (start.readInt32LE() !== CONTINUATION && start[3] !== 0)) {
    throw new ParquetError('INVALID_VALUE', 'This is not an Arrow IPC file or stream.')
  }
  while (isFile || !(await reader.isAtEnd())) {
    const message = await readMessage(reader)
    if (!message) return
    yield message
  }
}

/** A flatbuffer's offsets are relative and point forward, so the footer ends with the schema's message as it is. */
export function footerOf(schema: Message, blocks: Block[]): Buffer {
  const [vtable, table, vector] = [4, 16, 36]
  const head = Buffer.alloc(vector + 4 + BLOCK_BYTES * blocks.length)
  head.writeUInt32LE(table)
  // The sizes of the vtable and the table, then where version, schema, dictionaries and record batches are.
  for (const [index, entry] of [12, 20, 16, 4, 8, 12].entries()) head.writeUInt16LE(entry, vtable + 2 * index)
  head.writeInt32LE(table - vtable, table)
  head.writeUInt32LE(head.length + 8 + schema.headerOffset - (table + 4), table + 4)
  // The dictionaries are an empty vector, in the eight zero bytes after the head.
  head.writeUInt32LE(head.length + 4 - (table + 8), table + 8)
  head.writeUInt32LE(vector - (table + 12), table + 12)
  head.writeUInt16LE(VERSION_5, table + 16)
  head.writeUInt32LE(blocks.length, vector)
  for (const [index, { byteOffset, metadataLength, bodyLength }] of blocks.entries()) {
    const at = vector + 4 + BLOCK_BYTES * index
    head.writeBigInt64LE(BigInt(byteOffset), at)
    head.writeInt32LE(metadataLength, at + 8)
    head.writeBigInt64LE(BigInt(bodyLength), at + 16)
  }
  const footer = Buffer.concat([head, Buffer.alloc(8), schema.metadata])
  const length = Buffer.alloc(4)
  length.writeInt32LE(footer.length)
  return Buffer.concat([footer, length, MAGIC.subarray(0, 6)])
}
