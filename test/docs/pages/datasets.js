import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { writeParquet } from '../../../ts/index.ts'

const FILES = {
  'sales/zip=10115/day=2024-03-01/part-0.parquet': { price: [19.99] },
  'addresses/2023.parquet': { zip: Int32Array.of(10115) },
  'addresses/2024.parquet': { zip: ['01067'] },
}

export async function setUp({ path }) {
  for (const [name, columns] of Object.entries(FILES)) {
    mkdirSync(dirname(path(name)), { recursive: true })
    await writeParquet(path(name), columns)
  }
}
