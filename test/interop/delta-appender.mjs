// Appends three rows at a time to a Delta table, and prints the number of each append once it is committed.
import { writeSync } from 'node:fs'
import { writeDataset } from '../../dist/node/index.js'

const { location, writer, count, s3 } = JSON.parse(process.argv[2])
for (let batch = 0; batch < count; batch++) {
  const rows = ['a', 'a', 'b'].map((k, row) => ({ writer, batch, row, k }))
  await writeDataset(location, rows, { format: 'delta', partitionBy: ['k'], s3 })
  writeSync(1, `${batch}\n`)
}
