// Avro container files.

import { Decoder, ENDS_EARLY } from '../../avro/decoder.js'
import { parseSchema } from '../../avro/schema.js'
import { byteWidthOf, type Field, primitivesOf, type StructField } from '../../format/fields.js'
import { ByteReader } from '../../io/byte-reader.js'
import { damaged } from '../../support/damage.js'
import { messageOf } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import { type StructChunk, withoutNulls } from '../../table/chunk.js'
import { inRow } from '../../table/misfit.js'
import type { Table } from '../../table/table.js'
import { batchesOfTable } from '../../write/batch.js'
import { resolveFields } from '../../write/schema/fields.js'
import type { Format, Input } from '../format.js'
import { tableOf } from '../output.js'
import { withOverrides } from '../overrides.js'
import { ColumnReader } from './columns.js'
import { type Block, readBlocks, readHeader, writeContainer } from './container.js'
import { Encoder, slotWriter } from './encode.js'
import { fromAvro, type Mapping } from './from-avro.js'
import { findTimesOutsideDay } from './times.js'
import { toAvro } from './to-avro.js'

const BLOCK_BYTES = 2 ** 18
const BATCH_ROWS = 2 ** 16
const BATCH_BYTES = 2 ** 24
/** Items such as nulls take no bytes, so a row may have more of them than its block has bytes. */
const MAX_EMPTY_ITEMS = 2 ** 20

const rowOf = (fields: Field[]): StructField => ({ name: '', nullable: false, type: 'struct', fields })

/** Collects the rows of blocks into tables of bounded size. */
class BatchReader {
  /** Of the file, so far. */
  rowCount = 0
  readonly #mapping: Mapping
  readonly #fields: Field[]
  /** A null takes the room of a value. */
  readonly #rowBytes: number
  readonly #budget = { items: 0 }
  #rows: ColumnReader
  #byteCount = 0

  constructor(mapping: Mapping, fields: Field[]) {
    this.#mapping = mapping
    this.#fields = fields
    this.#rowBytes = sum(fields.flatMap(primitivesOf), leaf => byteWidthOf(leaf) ?? 4)
    this.#rows = new ColumnReader(mapping, rowOf(fields), [], this.#budget)
  }

  get isFull(): boolean {
    return this.#rows.length >= BATCH_ROWS || this.#byteCount >= BATCH_BYTES
  }

  /** Reads `most` rows, or fewer if the batch is full, and returns how many. */
  read(decoder: Decoder, most: number): number {
    const mostItems = decoder.input.length + MAX_EMPTY_ITEMS
    let count = 0
    for (; count < most && !this.isFull; count++, this.rowCount++) {
      const start = decoder.position
      this.#budget.items = mostItems
      this.#rows.read(decoder)
      this.#byteCount += this.#rowBytes + decoder.position - start + 8 * (mostItems - this.#budget.items)
    }
    return count
  }

  take(): Table {
    const { length, children } = this.#rows.finish() as StructChunk
    this.#rows = new ColumnReader(this.#mapping, rowOf(this.#fields), [], this.#budget)
    this.#byteCount = 0
    return tableOf(this.#fields, { rowCount: length, columns: children })
  }
}

async function mappingOf(input: Input): Promise<Mapping> {
  const reader = new ByteReader(input.open())
  try {
    return fromAvro(parseSchema((await readHeader(reader)).schema))
  } catch (error) {
    throw damaged('Avro', error, { source: input.name })
  } finally {
    await reader.close()
  }
}

async function* readBatches(input: Input, mapping: Mapping): AsyncGenerator<Table> {
  const batch = new BatchReader(mapping, resolveFields(mapping.field.fields))
  const reader = new ByteReader(input.open())
  try {
    for await (const { rowCount, bytes } of readBlocks(reader, await readHeader(reader))) {
      const decoder = new Decoder(bytes)
      for (let left = rowCount; left > 0; ) {
        left -= batch.read(decoder, left)
        if (batch.isFull) yield batch.take()
      }
      if (!decoder.isAtEnd) throw new Error('a block holds more than its rows')
    }
    yield batch.take()
  } catch (error) {
    const cause =
      messageOf(error) === ENDS_EARLY ? new Error('a block ends within a row') : inRow(error, batch.rowCount)
    throw damaged('Avro', cause, { source: input.name, byteOffset: reader.byteOffset })
  } finally {
    await reader.close()
  }
}

async function* encodeBlocks(fields: Field[], tables: AsyncIterable<Table>): AsyncGenerator<Block> {
  const out = new Encoder()
  let rowCount = 0
  const take = (): Block => {
    const block = { rowCount, bytes: out.finish().slice() }
    out.length = rowCount = 0
    return block
  }
  for await (const table of tables) {
    for (const { rowCount: length, columns } of batchesOfTable(table)) {
      const writeRow = slotWriter(rowOf(fields), { layout: 'struct', ...withoutNulls(length), children: columns }, out)
      for (let row = 0; row < length; ) {
        for (; row < length && out.length < BLOCK_BYTES; rowCount++) writeRow(row++)
        if (out.length >= BLOCK_BYTES) yield take()
      }
    }
  }
  if (rowCount > 0) yield take()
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
    const schema = toAvro(fields, await findTimesOutsideDay(fields, context))
    yield* writeContainer(schema, encodeBlocks(fields, tables), context.avroCodec ?? 'deflate')
  },
}
