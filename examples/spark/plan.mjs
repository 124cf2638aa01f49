// Prints the work of reading a dataset, one split on each line.
import { openDataset } from 'marquetry'

const [location, splitBytes] = process.argv.slice(2)
const dataset = await openDataset(location)
const splits = await dataset.splits({
  columns: ['country', 'quantity'],
  filter: { quantity: { $gt: 0 } },
  splitBytes: Number(splitBytes),
})
for (const split of splits) console.log(JSON.stringify(split))
