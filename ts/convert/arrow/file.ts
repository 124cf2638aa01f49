// Arrow's file format: messages between a magic number and a footer that lists them.
import { Readable } from 'node:stream'
import { ParquetError } from '../../errors.js'
import { ByteReader } from '../byte-reader.js'
import { CONTINUATION, fieldOffset, type Message, MessageType, readMessage } from './messages.js'

export const MAGIC = Buffer.from('ARROW1\0\0')
const END_MAGIC = MAGIC.subarray(0, 6)
const VERSION_5 = 4
const BLOCK_BYTES = 24
const MAX_FOOTER_BYTES = 2 ** 24

/** Where a message is in a file. */
export interface Block {
  byteOffset: number
  metadataLength: number
  bodyLength: number
}

/** Passes over the whole file, since gzipped input cannot be read from its end. */
export async function readFooter(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const last: Uint8Array[] = []
  let held = 0
  for await (const chunk of chunks) {
    last.push(chunk)
    for (held += chunk.length; held - last[0].length > MAX_FOOTER_BYTES; last.shift()) held -= last[0].length
  }
  const tail = Buffer.concat(last)
  if (!END_MAGIC.equals(tail.subarray(-END_MAGIC.length)))
    throw new ParquetError('TRUNCATED', 'The Arrow file has no footer. Copy or write it again.')
  const end = tail.length - END_MAGIC.length - 4
  const byteLength = tail.readUInt32LE(end)
  if (byteLength > end) throw new Error('its footer is too long')
  return Buffer.from(tail.subarray(end - byteLength, end))
}

/** A schema message that points into the footer, as Arrow's JavaScript library starts its files without one. */
function schemaMessage(footer: Buffer, schemaOffset: number, version: number): Buffer {
  const [vtable, table] = [12, 24]
  const head = Buffer.alloc(40)
  head.writeInt32LE(CONTINUATION)
  head.writeInt32LE(head.length - 8 + footer.length, 4)
  head.writeUInt32LE(table - 8, 8)
  // The sizes of the vtable and the table, then where version, type and header are.
  for (const [index, entry] of [10, 12, 8, 10, 4].entries()) head.writeUInt16LE(entry, vtable + 2 * index)
  head.writeInt32LE(table - vtable, table)
  head.writeUInt32LE(head.length + schemaOffset - (table + 4), table + 4)
  head.writeUInt16LE(version, table + 8)
  head[table + 10] = MessageType.SCHEMA
  return Buffer.concat([head, footer])
}

export async function* readFile(reader: ByteReader, footer: Buffer): AsyncGenerator<Message> {
  const [version, schema, ...lists] = [0, 1, 2, 3].map(index => fieldOffset(footer, footer.readUInt32LE(0), index))
  const follow = (at: number): number => at + footer.readUInt32LE(at)
  const first = schemaMessage(footer, follow(schema), version && footer.readUInt16LE(version))
  yield (await readMessage(new ByteReader(Readable.from([first])))) as Message
  const byteOffsets: number[] = []
  for (const list of lists.filter(Boolean).map(follow)) {
    for (let index = 0; index < footer.readUInt32LE(list); index++)
      byteOffsets.push(Number(footer.readBigInt64LE(list + 4 + BLOCK_BYTES * index)))
  }
  for (const byteOffset of byteOffsets.sort((a, b) => a - b)) {
    await reader.take(byteOffset - reader.byteOffset)
    const message = await readMessage(reader)
    if (!message) throw new Error('its footer lists a batch that is not there')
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
  return Buffer.concat([footer, length, END_MAGIC])
}
