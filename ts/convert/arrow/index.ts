// Arrow IPC files and streams, a record batch at a time.
import { Readable } from 'node:stream'
import { type Table as ArrowTable, tableFromIPC } from '@uwdata/flechette'
import { ParquetError } from '../../errors.js'
import type { Schema } from '../../format/fields.js'
import { toArrowIPC } from '../../table/arrow.js'
import { Column } from '../../table/column.js'
import type { Table } from '../../table/table.js'
import { fromArrow } from '../../write/from-arrow.js'
import { ByteReader } from '../byte-reader.js'
import { damaged } from '../damage.js'
import type { Format, Input, ReadContext, Rows } from '../format.js'
import { withOverrides } from '../overrides.js'
import { registerCodecs } from './codecs.js'
import { type Block, footerOf, MAGIC, readFile, readFooter } from './file.js'
import { dictionaryOf, END_OF_STREAM, type Message, MessageType, readStream } from './messages.js'

/** First an empty table for the schema, then one for each record batch. */
async function* readTables(input: Input): AsyncGenerator<ArrowTable> {
  const reader = new ByteReader(input.open())
  const dictionaries = new Map<bigint, Buffer[]>()
  let schema: Buffer | undefined
  try {
    const isFile = MAGIC.equals(await reader.peek(MAGIC.length))
    for await (const message of isFile ? readFile(reader, await readFooter(input.open())) : readStream(reader)) {
      if (!schema) {
        if (message.type !== MessageType.SCHEMA) break
        schema = message.bytes
        yield tableFromIPC([schema])
      } else if (message.type === MessageType.DICTIONARY) {
        const { id, isDelta } = dictionaryOf(message)
        dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), message.bytes])
      } else yield tableFromIPC([schema, ...[...dictionaries.values()].flat(), message.bytes])
    }
    if (!schema) throw new Error('it does not start with a schema')
  } catch (error) {
    throw damaged('Arrow', error, { source: input.name, byteOffset: reader.byteOffset })
  } finally {
    await reader.close()
  }
}

async function read(input: Input, { schema }: ReadContext): Promise<Rows> {
  registerCodecs()
  const tables = readTables(input)
  const { value: empty } = await tables.next()
  await tables.return(undefined)
  return { schema: { fields: withOverrides(fromArrow(empty).fields, schema) }, batches: readTables(input) }
}

async function* streamsOf({ fields }: Schema, tables: AsyncIterable<Table>): AsyncGenerator<Uint8Array> {
  yield toArrowIPC(
    fields.map(field => new Column(field, [], {})),
    0,
  )
  for await (const table of tables) yield await table.toArrowIPC()
}

/** The schema once, then every record batch. */
async function* messagesOf(schema: Schema, tables: AsyncIterable<Table>): AsyncGenerator<Message> {
  let first: Message | undefined
  for await (const ipc of streamsOf(schema, tables)) {
    for await (const message of readStream(new ByteReader(Readable.from([ipc])))) {
      first ??= message
      if (message === first || message.type === MessageType.RECORDS) yield message
      else if (!message.bytes.equals(first.bytes))
        throw new ParquetError(
          'UNSUPPORTED',
          'The rows need another Arrow type than their schema, as null map keys do.',
        )
    }
  }
}

export const stream: Format = {
  read,
  async *write(schema, tables) {
    for await (const { bytes } of messagesOf(schema, tables)) yield bytes
    yield END_OF_STREAM
  },
}

export const format: Format = {
  read,
  async *write(schema, tables) {
    const blocks: Block[] = []
    let first: Message | undefined
    let byteOffset = MAGIC.length
    yield MAGIC
    for await (const message of messagesOf(schema, tables)) {
      const { bytes, bodyLength } = message
      if (first) blocks.push({ byteOffset, metadataLength: bytes.length - bodyLength, bodyLength })
      first ??= message
      byteOffset += bytes.length
      yield bytes
    }
    yield END_OF_STREAM
    yield footerOf(first as Message, blocks)
  },
}
