// An Arrow IPC file or stream as flechette's tables, a few record batches at a time. It runs in browsers too.
import { type Table as ArrowTable, tableFromIPC } from '@uwdata/flechette'
import { ByteReader, type Chunks } from '../../../io/byte-reader.js'
import { areEqual, totalLength } from '../../../support/bytes.js'
import { damaged } from '../../../support/damage.js'
import { ParquetError } from '../../../support/errors.js'
import { registerCodecs } from './codecs.js'
import { readFile, readFooter } from './file.js'
import { dictionaryOf, END_MAGIC, type Message, MessageType, readStream } from './messages.js'

/** flechette makes a value of every dictionary entry, and would refuse one that no number holds. */
const decode = (messages: Uint8Array[]): ArrowTable =>
  tableFromIPC(messages, { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true })

/** Each table decodes the dictionaries anew, so it waits for record batches that are as large as they are. */
async function* tablesOf(messages: AsyncIterable<Message>): AsyncGenerator<ArrowTable> {
  const dictionaries = new Map<bigint, Uint8Array[]>()
  let schema: Uint8Array | undefined
  let waiting: Uint8Array[] = []
  let bytesToWaitFor = 0
  for await (const message of messages) {
    const { type, bytes } = message
    if (!schema) {
      if (type !== MessageType.SCHEMA) break
      schema = bytes
      yield decode([schema])
    } else if (type === MessageType.SCHEMA) {
      if (!areEqual(bytes, schema))
        throw new ParquetError('INVALID_VALUE', 'The Arrow stream is followed by one with another schema.')
    } else if (type === MessageType.DICTIONARY) {
      const { id, isDelta } = dictionaryOf(message)
      dictionaries.set(id, [...((isDelta && dictionaries.get(id)) || []), bytes])
      if (waiting.length > 0) waiting.push(bytes)
    } else {
      if (waiting.length === 0) {
        waiting = [schema, ...[...dictionaries.values()].flat()]
        bytesToWaitFor = totalLength(waiting) - schema.length
      }
      waiting.push(bytes)
      bytesToWaitFor -= bytes.length
      if (bytesToWaitFor <= 0) yield decode(waiting.splice(0))
    }
  }
  if (!schema) throw new Error('it does not start with a schema')
  if (waiting.length > 0) yield decode(waiting)
}

/** The first table has the schema and no rows. `open` gives the bytes from their start, each time that it is called. */
export async function* readTables(open: () => Chunks, source?: string): AsyncGenerator<ArrowTable> {
  registerCodecs()
  let reader = new ByteReader(open())
  const readerAt = async (byteOffset: number): Promise<ByteReader> => {
    if (byteOffset < reader.byteOffset) {
      await reader.close()
      reader = new ByteReader(open())
    }
    await reader.skip(byteOffset - reader.byteOffset)
    return reader
  }
  try {
    const isFile = areEqual(END_MAGIC, await reader.peek(END_MAGIC.length))
    yield* tablesOf(isFile ? readFile(await readFooter(open()), readerAt) : readStream(reader))
  } catch (error) {
    throw damaged('Arrow', error, { source, byteOffset: reader.byteOffset })
  } finally {
    await reader.close()
  }
}
