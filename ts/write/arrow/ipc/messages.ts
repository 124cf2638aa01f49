// The framing of Arrow IPC. flechette codes whole tables, so a file is taken apart and put together by message.

import { ByteReader } from '../../../io/byte-reader.js'
import { joinBytes, viewOf } from '../../../support/bytes.js'
import { ParquetError } from '../../../support/errors.js'

export const MAGIC = new TextEncoder().encode('ARROW1\0\0')
export const END_MAGIC = MAGIC.subarray(0, 6)
export const MessageType = { SCHEMA: 1, DICTIONARY: 2, RECORDS: 3 }
export const CONTINUATION = -1
/** The size of a footer's entry for one message. */
export const BLOCK_BYTES = 24

export interface Message {
  type: number
  /** All of it: prefix, metadata and body. */
  bytes: Uint8Array
  /** A flatbuffer. */
  metadata: Uint8Array
  bodyLength: number
  /** Where `metadata` has the table of the schema or batch. */
  headerOffset: number
}

/** Where a flatbuffer's table keeps a field. 0 if the field has its default. */
export function fieldOffset(view: DataView, table: number, index: number): number {
  const vtable = table - view.getInt32(table, true)
  const slot = 4 + 2 * index
  const offset = slot < view.getUint16(vtable, true) ? view.getUint16(vtable + slot, true) : 0
  return offset && table + offset
}

/** Where the offset at `at` of a flatbuffer points. The one at 0 points to the root table. */
export const follow = (view: DataView, at: number): number => at + view.getUint32(at, true)

export function dictionaryOf({ metadata, headerOffset }: Message): { id: bigint; isDelta: boolean } {
  const view = viewOf(metadata)
  const [id, , isDelta] = [0, 1, 2].map(index => fieldOffset(view, headerOffset, index))
  return { id: id ? view.getBigInt64(id, true) : 0n, isDelta: isDelta > 0 && metadata[isDelta] > 0 }
}

async function isAtContinuation(reader: ByteReader): Promise<boolean> {
  const start = await reader.peek(4)
  return start.length === 4 && viewOf(start).getInt32(0) === CONTINUATION
}

/** Undefined for the mark that ends a stream. */
export async function readMessage(reader: ByteReader): Promise<Message | undefined> {
  // Before Arrow 0.15 the length came first.
  const prefix = await reader.take((await isAtContinuation(reader)) ? 8 : 4)
  const metadata = await reader.take(viewOf(prefix).getInt32(prefix.length - 4, true))
  if (metadata.length === 0) return undefined
  const view = viewOf(metadata)
  const [type, header, body] = [1, 2, 3].map(index => fieldOffset(view, follow(view, 0), index))
  const bodyLength = body && Number(view.getBigInt64(body, true))
  // The copy also aligns the body, as typed arrays need.
  const bytes = joinBytes([prefix, metadata, await reader.take(bodyLength)])
  return { type: metadata[type], bytes, metadata, bodyLength, headerOffset: follow(view, header) }
}

/** Whether the first eight bytes can be those of a file or a stream. An old stream starts with an aligned length. */
export function startsLikeArrow(start: Uint8Array): boolean {
  if (start.length < 8) return false
  const length = viewOf(start).getInt32(0, true)
  const isOldStream = length > 0 && length < 2 ** 24 && length % 4 === 0
  return length === CONTINUATION || isOldStream || END_MAGIC.every((byte, at) => byte === start[at])
}

/** Streams that follow one another are all read, so that no rows are left out. */
export async function* readStream(reader: ByteReader): AsyncGenerator<Message> {
  if (!startsLikeArrow(await reader.peek(8)))
    throw new ParquetError('INVALID_VALUE', 'This is not an Arrow IPC file or stream.')
  while (!(await reader.isAtEnd())) {
    const message = await readMessage(reader)
    if (message) yield message
    else if (!(await isAtContinuation(reader))) return
  }
}

export const messagesIn = (stream: Uint8Array): AsyncGenerator<Message> => readStream(new ByteReader([stream]))
