import { defineSchema, t, writeDataset, writeParquet } from 'marquetry'

export async function setUp({ path }) {
  const schema = defineSchema({ id: t.int32(), total: t.decimal(9, 2) })
  const orders = totals => totals.map((total, index) => ({ id: index + 1, total }))
  await writeParquet(path('old.parquet'), orders([4.99, 19.99]), { schema })
  await writeParquet(path('new.parquet'), orders([4.99, 24.99, 5]), { schema })

  const events = [{ user_id: 7n }, { user_id: 8n }]
  await writeDataset(path('events'), events)
  await writeDataset(path('events'), events)
  await writeDataset(path('lake/events'), events, { format: 'delta' })
}
