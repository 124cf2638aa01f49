// Avro container files.

import { ByteReader } from '../../io/byte-reader.js'
import { damaged } from '../../support/damage.js'
import { messageOf, ParquetError } from '../../support/errors.js'
import type { Table } from '../../table/table.js'
import type { Format, Input } from '../format.js'
import { withOverrides } from '../overrides.js'
import { type Block, readBlocks, readHeader, writeContainer } from './container.js'
import { fromAvro, type Mapping } from './from-avro.js'
import { findTimesOutsideDay } from './times.js'
import { toAvro } from './to-avro.js'

const BLOCK_BYTES = 2 ** 18
const BATCH_ROWS = 4096

/** A file of anything but records is a table of one column. */
function asRows(mapping: Mapping): Mapping {
  const { wire, field, convert } = mapping
  if (field.type === 'struct' && !field.nullable) return mapping
  const fields = [{ name: 'value', ...field }]
  return { wire, field: { type: 'struct', fields }, convert: value => ({ value: convert(value) }) }
}

function* decodeBlock({ rowCount, bytes }: Block, { wire, convert }: Mapping): Generator<object[]> {
  let byteOffset = 0
  for (let left = rowCount; left > 0; left -= BATCH_ROWS) {
    yield Array.from({ length: Math.min(left, BATCH_ROWS) }, () => {
      const { value, offset } = wire.decode(bytes, byteOffset)
      if (offset < 0) throw new Error('a block ends within a row')
      byteOffset = offset
      return convert(value) as object
    })
  }
  if (byteOffset !== bytes.length) throw new Error('a block holds more than its rows')
}

async function mappingOf(input: Input): Promise<Mapping> {
  const reader = new ByteReader(input.open())
  try {
    return asRows(fromAvro((await readHeader(reader)).schema))
  } catch (error) {
    throw damaged('Avro', error, { source: input.name })
  } finally {
    await reader.close()
  }
}

async function* readBatches(input: Input, mapping: Mapping): AsyncGenerator<object[]> {
  const reader = new ByteReader(input.open())
  try {
    for await (const block of readBlocks(reader, await readHeader(reader))) yield* decodeBlock(block, mapping)
  } catch (error) {
    throw damaged('Avro', error, { source: input.name, byteOffset: reader.byteOffset })
  } finally {
    await reader.close()
  }
}

async function* encodeBlocks(
  tables: AsyncIterable<Table>,
  { schema, convert }: ReturnType<typeof toAvro>,
): AsyncGenerator<Block> {
  const { wire } = fromAvro(schema)
  let bytes = Buffer.allocUnsafe(2 * BLOCK_BYTES)
  let [byteLength, rowCount, row] = [0, 0, 0]
  const append = (values: unknown[]): void => {
    const record = convert(values)
    let end = wire.encode(record, bytes, byteLength)
    if (end < 0) {
      // avsc answers with how many bytes were missing.
      bytes = Buffer.concat([bytes], bytes.length - end)
      end = wire.encode(record, bytes, byteLength)
    }
    byteLength = end
  }
  for await (const table of tables) {
    const columns = table.columnNames.map((_, index) => table.column(index)[Symbol.iterator]())
    for (const end = row + table.numRows; row < end; row++) {
      const values = columns.map(column => column.next().value)
      try {
        append(values)
      } catch (cause) {
        throw new ParquetError('INVALID_VALUE', `Avro cannot hold a value: ${messageOf(cause)}`, { row, cause })
      }
      rowCount++
      if (byteLength < BLOCK_BYTES) continue
      yield { rowCount, bytes: bytes.subarray(0, byteLength) }
      byteLength = rowCount = 0
    }
  }
  if (rowCount > 0) yield { rowCount, bytes: bytes.subarray(0, byteLength) }
}

export const format: Format = {
  async read(input, { schema }) {
    const mapping = await mappingOf(input)
    return {
      schema: { fields: withOverrides(mapping.field.fields ?? [], schema) },
      batches: readBatches(input, mapping),
    }
  },
  async *write({ fields }, tables, context) {
    const exported = toAvro(fields, await findTimesOutsideDay(fields, context))
    yield* writeContainer(exported.schema, encodeBlocks(tables, exported), context.avroCodec ?? 'deflate')
  },
}
