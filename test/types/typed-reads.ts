// Compiled by `npm run typecheck`; never run.
import { type Decimal, defineSchema, openDataset, openParquet, readRows, readTable, t } from '../../ts/index.js'

const schema = defineSchema({
  id: t.int64(),
  country: t.string(),
  price: t.optional(t.decimal(9, 2)),
  at: t.timestamp(),
  place: t.struct({ city: t.string() }),
})

const [order] = await readRows('orders.parquet', { schema, filter: { id: { $gt: 5 }, 'place.city': 'Bern' } })
order satisfies { id: bigint; price: Decimal | null; place: { city: string } }
const [slim] = (await readTable('orders.parquet', { schema, columns: ['id'], orderBy: ['price'] })).toRows()
slim.id satisfies bigint
// @ts-expect-error: it was not read
slim.country
// @ts-expect-error: the name is misspelt
await readRows('orders.parquet', { schema, columns: ['contry'] })
// @ts-expect-error: the name is misspelt
await readRows('orders.parquet', { schema, filter: { $or: [{ contry: 'DE' }] } })
// @ts-expect-error: a country is text
await readRows('orders.parquet', { schema, filter: { country: { $gt: 5 } } })

await using file = await openParquet('orders.parquet', { schema })
for await (const row of file.rows({ columns: ['country'] })) row.country satisfies string
const [group] = await file.aggregate({
  groupBy: ['country', { column: 'at', by: 'day', as: 'day' }],
  values: { n: { $count: '*' }, total: { $sum: 'price' }, mean: { $avg: 'price' }, last: { $max: 'id' } },
  orderBy: [{ column: 'total', descending: true }, 'day'],
})
group satisfies {
  country: string
  day: Date
  n: bigint
  total: Decimal | null
  mean: number | null
  last: bigint | null
}
// @ts-expect-error: text has no sum
await file.aggregate({ values: { total: { $sum: 'country' } } })
// @ts-expect-error: the result has no such column
await file.aggregate({ groupBy: ['country'], orderBy: ['id'] })
// @ts-expect-error: the name is misspelt
await file.count({ filter: { contry: 'DE' } })

await using dataset = await openDataset('orders', { schema, partitioning: false, filter: { country: 'DE' } })
for await (const row of dataset.rows({ columns: ['id'], orderBy: ['at'] })) row satisfies { id: bigint | null }
const [nested] = await dataset.read({ filter: { 'place.city': 'Bern' } })
nested.place satisfies { city: string | null } | null
// @ts-expect-error: a file may lack the column
nested.id satisfies bigint
const [country] = await dataset.aggregate({ groupBy: ['country'], values: { total: { $sum: 'price' } } })
country satisfies { country: string | null; total: Decimal | null }
dataset.files[0].path satisfies string
// @ts-expect-error: the name is misspelt
await dataset.read({ filter: { contry: 'DE' } })
// @ts-expect-error: the name is misspelt
await openDataset('orders', { schema, columns: ['contry'] })
// A schema of only some columns must not hide the others.
await (await openDataset('orders', { schema: { fields: schema.fields }, int64: 'number' })).read({ columns: ['more'] })
await openDataset('orders', { schema: dataset.schema, columns: ['more'] })
