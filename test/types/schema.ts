// Compiled by `npm run typecheck`; never run.
import {
  createWriter,
  type Decimal,
  defineSchema,
  type RowOf,
  readRows,
  readTable,
  t,
  writeParquet,
} from '../../ts/index.js'

const schema = defineSchema({
  id: t.int64(),
  price: t.decimal(9, 2),
  note: t.optional(t.string()),
  lines: t.list(t.struct({ sku: t.string() })),
})

const [order] = await readRows<RowOf<typeof schema>>('orders.parquet', {
  filter: { id: 5, $or: [{ price: { $gt: 1 } }] },
})
order satisfies { id: bigint; price: Decimal; note: string | null; lines: { sku: string }[] }

await writeParquet('out.parquet', [order, { id: 1, price: 19.99, lines: [] }], { schema })
await writeParquet('out.parquet', await readTable('orders.parquet'))
await writeParquet('out.parquet', { x: Float64Array.of(1), y: ['a'] })
// @ts-expect-error: the id is missing
await writeParquet('out.parquet', [{ price: 1, lines: [] }], { schema })
// @ts-expect-error: a sku is text
await createWriter('out.parquet', { schema }).write([{ id: 1, price: 1, lines: [{ sku: 1 }] }])
