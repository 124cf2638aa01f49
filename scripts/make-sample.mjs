// Writes the invented orders that `marquetry demo` reads.
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'

const path = fileURLToPath(new URL('../samples/orders.parquet', import.meta.url))
const connection = await (await DuckDBInstance.create()).connect()
await connection.run(`
  COPY (
    SELECT
      9007199254740993 + 2 * n AS id,
      TIMESTAMPTZ '2024-03-01 08:00:00+00' + to_microseconds(n * 431000017) AS placed_at,
      ['DE', 'JP', 'BR', 'US', 'KE', 'IN', 'FR'][1 + n * n % 11 % 7] AS country,
      ((499 + n * 7919 % 25000) * 0.01)::DECIMAL(9, 2) AS total,
      list_transform(range(1 + n % 3 // 2), lambda i: {
        sku: ['oak', 'ash', 'elm', 'yew', 'teak'][1 + (n + 3 * i) % 5],
        qty: (1 + (n + i) % 4)::INTEGER
      }) AS items
    FROM range(5000) AS orders(n)
  ) TO '${path.replaceAll("'", "''")}' (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048)`)
