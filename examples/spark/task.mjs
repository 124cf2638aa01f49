// Reads the splits on standard input, and prints a line of [country, total] for each country in them.
import { createInterface } from 'node:readline'
import { openSplit } from 'marquetry'

const totals = new Map()
for await (const line of createInterface({ input: process.stdin })) {
  const part = await openSplit(JSON.parse(line))
  for await (const { country, quantity } of part.rows()) {
    totals.set(country, (totals.get(country) ?? 0) + Number(quantity))
  }
}
for (const entry of totals) console.log(JSON.stringify(entry))
