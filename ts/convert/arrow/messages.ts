// The framing of Arrow IPC. flechette codes whole tables, so a file is taken apart and put together by message.
import { ParquetError } from '../../errors.js'
import type { ByteReader } from '../byte-reader.js'

export const END_OF_STREAM = Buffer.from([255, 255, 255, 255, 0, 0, 0, 0])
export const MessageType = { SCHEMA: 1, DICTIONARY: 2, RECORDS: 3 }
export const CONTINUATION = -1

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

/** Where a flatbuffer's table keeps a field. 0 if the field has its default. */
export function fieldOffset(buffer: Buffer, table: number, index: number): number {
  const vtable = table - buffer.readInt32LE(table)
  const slot = 4 + 2 * index
  const offset = slot < buffer.readUInt16LE(vtable) ? buffer.readUInt16LE(vtable + slot) : 0
  return offset && table + offset
}

export function dictionaryOf({ metadata, headerOffset }: Message): { id: bigint; isDelta: boolean } {
  const [id, , isDelta] = [0, 1, 2].map(index => fieldOffset(metadata, headerOffset, index))
  return { id: id ? metadata.readBigInt64LE(id) : 0n, isDelta: isDelta > 0 && metadata[isDelta] > 0 }
}

export async function readMessage(reader: ByteReader): Promise<Message | undefined> {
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

export async function* readStream(reader: ByteReader): AsyncGenerator<Message> {
  const start = await reader.peek(8)
  if (start.length < 8 || (start.readInt32LE() !== CONTINUATION && start[3] !== 0))
    throw new ParquetError('INVALID_VALUE', 'This is not an Arrow IPC file or stream.')
  while (!(await reader.isAtEnd())) {
    const message = await readMessage(reader)
    if (!message) return
    yield message
  }
}
