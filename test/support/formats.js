// Drives one format of `convert` in memory.
import { createWriter, Decimal, defineSchema, encodeParquet, readTable, Timestamp, t } from '../../ts/index.ts'

/** The table that a format makes of `content`, which arrives `chunkBytes` at a time. */
export async function readAs(format, content, { schema, chunkBytes = 2 ** 16 } = {}) {
  const bytes = Buffer.from(content)
  async function* open() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes)
  }
  const rows = await format.read({ name: 'input', open }, { schema, options: {} })
  const chunks = []
  const writer = await createWriter(new WritableStream({ write: chunk => void chunks.push(Buffer.from(chunk)) }), {
    schema: rows.schema,
  })
  for await (const batch of rows.batches) await writer.write(batch)
  await writer.close()
  return readTable(Buffer.concat(chunks))
}

export async function writeAs(format, tables, options = {}, schema = tables[0].schema) {
  const parts = []
  const readColumns = positions =>
    tables.map(table => ({
      columnNames: positions.map(position => table.columnNames[position]),
      column: index => table.column(positions[index]),
    }))
  for await (const part of format.write(schema, tables, { ...options, readColumns })) parts.push(Buffer.from(part))
  return Buffer.concat(parts)
}

export const tableOf = async (rows, schema) => readTable(await encodeParquet(rows, { schema }))

const COLUMNS = {
  id: t.int64(),
  small: t.int32(),
  flag: t.boolean(),
  ratio: t.double(),
  text: t.string(),
  bytes: t.binary(),
  price: t.decimal(30, 2),
  day: t.date(),
  clock: t.time('us'),
  moment: t.timestamp('us'),
  local: t.timestamp('ms', { utc: false }),
  uuid: t.uuid(),
  tags: t.list(t.optional(t.string())),
  counts: t.map(t.string(), t.int64()),
  point: t.struct({ x: t.float(), y: t.optional(t.int32()) }),
}

const FULL_ROW = {
  id: -(2n ** 63n),
  small: -7,
  flag: true,
  ratio: 0.1,
  text: 'Zoë "\n😀',
  bytes: Uint8Array.of(0, 255),
  price: new Decimal(-123456789012345678901234n, 2),
  day: new Date('1969-12-31'),
  clock: '12:34:56.000789',
  moment: new Timestamp(1_700_000_000_123_456_000n, 'us'),
  local: new Timestamp(-1_000_000n, 'ms', false),
  uuid: '123e4567-e89b-12d3-a456-426614174000',
  tags: ['a', null],
  counts: new Map([
    ['z', 1n],
    ['1', 2n],
    ['__proto__', 9007199254740993n],
  ]),
  point: { x: 1.5, y: null },
}

/** Of most types: a full row, one of nulls, and one of empty values. */
export const sampleTable = () =>
  tableOf(
    [FULL_ROW, {}, { ...FULL_ROW, id: 2n ** 63n - 1n, text: '', tags: [], counts: new Map() }],
    defineSchema(Object.fromEntries(Object.entries(COLUMNS).map(([name, type]) => [name, t.optional(type)]))),
  )

/** Maps become lists, so that their order is compared too. */
export const valuesOf = table =>
  table
    .toRows()
    .map(row => Object.entries(row).map(([name, value]) => [name, value instanceof Map ? [...value] : value]))
