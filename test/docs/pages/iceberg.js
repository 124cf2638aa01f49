import { mkdirSync, writeFileSync } from 'node:fs'
import { column, stored, TableBuilder } from '../../tables/iceberg-tables.js'
import { serveBucket } from '../bucket.js'

export async function setUp({ folder, path }) {
  const table = new TableBuilder(path('warehouse/sales/orders'), [
    column(1, 'id', 'int'),
    column(2, 'country', 'string'),
  ])
  const fields = [stored(1, 'id', 'int32'), stored(2, 'country', 'string')]
  const order = (id, country) => ({ id, country })
  table.commit([await table.file(fields, [order(1, 'DE'), order(2, 'FR')])])
  table.commit([await table.file(fields, [order(3, 'DE')])])

  // The catalog's answer is a file on the same server as the table.
  const answer = { 'metadata-location': 's3://lake/warehouse/sales/orders/metadata/v2.metadata.json' }
  mkdirSync(path('v1/namespaces/sales/tables'), { recursive: true })
  writeFileSync(path('v1/namespaces/sales/tables/orders'), JSON.stringify(answer))
  const bucket = await serveBucket(folder)
  return { ...bucket, replace: { 'https://catalog.example.com': bucket.url } }
}
