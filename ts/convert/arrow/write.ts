// Tables as an Arrow IPC stream or file.

import { primitivesOf, type Schema } from '../../format/fields.js'
import { areEqual } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { Dictionaries, isCategorical } from '../../table/arrow/dictionaries.js'
import { exportColumns, toArrowIPC } from '../../table/arrow/export.js'
import type { Categories } from '../../table/categories.js'
import { Column } from '../../table/column.js'
import { checkSpelledOut } from '../../table/spelled-out.js'
import type { Table } from '../../table/table.js'
import { BLOCK_BYTES, END_MAGIC, MAGIC, type Message, MessageType, messagesIn } from '../../write/arrow/ipc/messages.js'
import type { WriteContext } from '../format.js'

type Job = [schema: Schema, tables: AsyncIterable<Table>, context: WriteContext]

/** Where a message is in a file. */
interface Block {
  byteOffset: number
  metadataLength: number
  bodyLength: number
}

const END_OF_STREAM = Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0)
const VERSION_5 = 4

function columnsOf(table: Table): Column[] {
  const columns = table.columnNames.map((_, index) => table.column(index))
  const chunks = columns.flatMap(column => column.chunks)
  checkSpelledOut(chunks, columns[0]?.valueOptions ?? {})
  return columns
}

/** Polars takes no deltas and a file cannot replace a dictionary, so all categories must be known before any row. */
async function gatherCategories({ fields }: Schema, context: WriteContext): Promise<Categories[]> {
  const categories: Categories[] = []
  const positions = [...fields.keys()].filter(index => primitivesOf(fields[index]).some(isCategorical))
  if (positions.length === 0) return categories
  for await (const table of context.readColumns(positions))
    exportColumns(columnsOf(table), new Dictionaries(categories, false))
  return categories
}

/** Arrow's metadata is text, so a key without a value has an empty one. */
const metadataOf = ({ metadata = {} }: WriteContext): Map<string, string> =>
  new Map(Object.entries(metadata).map(([key, value]) => [key, String(Buffer.from((value ?? '') as string))]))

/** The schema once, the dictionaries once, then every record batch. */
async function* messagesOf(...[schema, tables, context]: Job): AsyncGenerator<Message> {
  const metadata = metadataOf(context)
  const categories = await gatherCategories(schema, context)
  const empty = schema.fields.map(field => new Column(field, [], {}))
  const first = (await messagesIn(toArrowIPC(empty, 0, metadata)).next()).value as Message
  yield first
  let needsDictionaries = true
  for await (const table of tables) {
    const dictionaries = new Dictionaries(categories, needsDictionaries)
    for await (const message of messagesIn(toArrowIPC(columnsOf(table), table.numRows, metadata, dictionaries))) {
      if (message.type === MessageType.RECORDS) needsDictionaries = false
      if (message.type === MessageType.SCHEMA) {
        if (areEqual(message.bytes, first.bytes)) continue
        const reason = 'The rows need another Arrow type than their schema, as null map keys do.'
        throw new ParquetError('UNSUPPORTED', reason)
      }
      if (message.type === MessageType.RECORDS || needsDictionaries) yield message
    }
  }
}

/** A flatbuffer's vector, after four bytes that align its items. */
function blockVector(blocks: Block[]): Buffer {
  const vector = Buffer.alloc(8 + BLOCK_BYTES * blocks.length)
  vector.writeUInt32LE(blocks.length, 4)
  for (const [index, { byteOffset, metadataLength, bodyLength }] of blocks.entries()) {
    const at = 8 + BLOCK_BYTES * index
    vector.writeBigInt64LE(BigInt(byteOffset), at)
    vector.writeInt32LE(metadataLength, at + 8)
    vector.writeBigInt64LE(BigInt(bodyLength), at + 16)
  }
  return vector
}

/** A flatbuffer's offsets are relative and point forward, so the footer ends with the schema's message as it is. */
function footerOf(schema: Message, dictionaries: Buffer, records: Buffer): Buffer {
  const [vtable, table] = [4, 16]
  const head = Buffer.alloc(40)
  head.writeUInt32LE(table)
  // The sizes of the vtable and the table, then where version, schema, dictionaries and record batches are.
  for (const [index, entry] of [12, 20, 16, 4, 8, 12].entries()) head.writeUInt16LE(entry, vtable + 2 * index)
  head.writeInt32LE(table - vtable, table)
  const point = (field: number, afterHead: number): number =>
    head.writeUInt32LE(head.length + afterHead - (table + field), table + field)
  point(4, dictionaries.length + records.length + schema.headerOffset)
  point(8, 4)
  point(12, dictionaries.length + 4)
  head.writeUInt16LE(VERSION_5, table + 16)
  const footer = Buffer.concat([head, dictionaries, records, schema.metadata])
  const length = Buffer.alloc(4)
  length.writeInt32LE(footer.length)
  return Buffer.concat([footer, length, END_MAGIC])
}

export async function* writeStream(...job: Job): AsyncGenerator<Uint8Array> {
  for await (const { bytes } of messagesOf(...job)) yield bytes
  yield END_OF_STREAM
}

export async function* writeFile(...job: Job): AsyncGenerator<Uint8Array> {
  const dictionaries: Block[] = []
  const records: Block[] = []
  let schema: Message | undefined
  let byteOffset = MAGIC.length
  yield MAGIC
  for await (const message of messagesOf(...job)) {
    const { type, bytes, bodyLength } = message
    const blocks = type === MessageType.DICTIONARY ? dictionaries : records
    if (schema) blocks.push({ byteOffset, metadataLength: bytes.length - bodyLength, bodyLength })
    schema ??= message
    byteOffset += bytes.length
    yield bytes
  }
  yield END_OF_STREAM
  yield footerOf(schema as Message, blockVector(dictionaries), blockVector(records))
}
