// Reads Arrow's file format: messages between a magic number and a footer that lists them.

import type { ByteReader, Chunks } from '../../../io/byte-reader.js'
import { areEqual, joinBytes, viewOf } from '../../../support/bytes.js'
import { ParquetError } from '../../../support/errors.js'
import {
  BLOCK_BYTES,
  CONTINUATION,
  END_MAGIC,
  fieldOffset,
  follow,
  type Message,
  MessageType,
  messagesIn,
  readMessage,
} from './messages.js'

const MAX_FOOTER_BYTES = 2 ** 24

/** Passes over the whole file, since gzipped input cannot be read from its end. */
export async function readFooter(chunks: Chunks): Promise<Uint8Array> {
  const last: Uint8Array[] = []
  let held = 0
  for await (const whole of chunks) {
    const chunk = whole.subarray(-MAX_FOOTER_BYTES)
    last.push(chunk)
    for (held += chunk.length; held - last[0].length >= MAX_FOOTER_BYTES; last.shift()) held -= last[0].length
  }
  const tail = joinBytes(last)
  if (!areEqual(END_MAGIC, tail.subarray(-END_MAGIC.length)))
    throw new ParquetError('TRUNCATED', 'The Arrow file has no footer. Copy or write it again.')
  const end = tail.length - END_MAGIC.length - 4
  const byteLength = viewOf(tail).getUint32(end, true)
  if (byteLength > end) throw new Error('its footer is too long')
  return tail.slice(end - byteLength, end)
}

/** A schema message that points into the footer, as Arrow's JavaScript library starts its files without one. */
function schemaMessage(footer: Uint8Array, schemaOffset: number, version: number): Uint8Array {
  const [vtable, table, headLength] = [12, 24, 40]
  const message = joinBytes([new Uint8Array(headLength), footer])
  const view = viewOf(message)
  view.setInt32(0, CONTINUATION)
  view.setInt32(4, message.length - 8, true)
  view.setUint32(8, table - 8, true)
  // The sizes of the vtable and the table, then where version, type and header are.
  for (const [index, entry] of [10, 12, 8, 10, 4].entries()) view.setUint16(vtable + 2 * index, entry, true)
  view.setInt32(table, table - vtable, true)
  view.setUint32(table + 4, headLength + schemaOffset - (table + 4), true)
  view.setUint16(table + 8, version, true)
  message[table + 10] = MessageType.SCHEMA
  return message
}

/** Where the messages are that one of the footer's lists names. */
function byteOffsetsOf(footer: DataView, field: number): number[] {
  const byteOffsets: number[] = []
  const list = field && follow(footer, field)
  for (let index = 0; list && index < footer.getUint32(list, true); index++)
    byteOffsets.push(Number(footer.getBigInt64(list + 4 + BLOCK_BYTES * index, true)))
  if (new Set(byteOffsets).size < byteOffsets.length) throw new Error('its footer lists a batch twice')
  return byteOffsets
}

/**
 * The messages as a stream would have them: the schema, all dictionaries, then the record batches.
 * They may lie anywhere in the file. Only the footer gives the order of rows and of a dictionary's deltas.
 */
export async function* readFile(
  footer: Uint8Array,
  readerAt: (byteOffset: number) => Promise<ByteReader>,
): AsyncGenerator<Message> {
  const messageAt = async (byteOffset: number): Promise<Message> => {
    const message = await readMessage(await readerAt(byteOffset))
    if (!message) throw new Error('its footer lists a batch that is not there')
    return message
  }
  const view = viewOf(footer)
  const [version, schema, ...lists] = [0, 1, 2, 3].map(index => fieldOffset(view, follow(view, 0), index))
  yield* messagesIn(schemaMessage(footer, follow(view, schema), version && view.getUint16(version, true)))
  const [dictionaryOffsets, recordOffsets] = lists.map(field => byteOffsetsOf(view, field))
  const dictionaries = new Map<number, Message>()
  for (const byteOffset of [...dictionaryOffsets].sort((a, b) => a - b))
    dictionaries.set(byteOffset, await messageAt(byteOffset))
  for (const byteOffset of dictionaryOffsets) yield dictionaries.get(byteOffset) as Message
  for (const byteOffset of recordOffsets) yield await messageAt(byteOffset)
}
