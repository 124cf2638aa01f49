import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { writeDataset } from '../../../ts/index.ts'
import { serveBucket } from '../bucket.js'

const commitOf = (table, version) => `bucket/${table}/_delta_log/${String(version).padStart(20, '0')}.json`

export async function setUp({ path }) {
  await writeDataset(path('bucket/orders'), { id: [1n, 2n], country: ['DE', 'FR'] }, { format: 'delta' })
  await writeDataset(path('bucket/orders'), { id: [3n], country: ['DE'] })
  for (const [version, day] of ['2025-05-01', '2025-06-01'].entries())
    utimesSync(path(commitOf('orders', version)), new Date(day), new Date(day))

  const firstCommit = readFileSync(path(commitOf('orders', 0)), 'utf8')
  mkdirSync(path('bucket/orders-clone/_delta_log'), { recursive: true })
  writeFileSync(path(commitOf('orders-clone', 0)), firstCommit.replaceAll('"path":"', '"path":"s3://lake/orders/'))

  const bucket = await serveBucket(path('bucket'))
  return { ...bucket, replace: { 'https://data.example.com': bucket.url } }
}
