import { defineSchema, t, writeParquet } from 'marquetry'

/** Little-endian WKB. */
function point(x, y) {
  return Buffer.concat([Buffer.of(1, 1, 0, 0, 0), Buffer.from(Float64Array.of(x, y).buffer)])
}

export async function setUp({ path }) {
  const places = [
    { name: 'Bern', location: point(7.45, 46.95) },
    { name: 'Oslo', location: point(10.75, 59.91) },
  ]
  const schema = defineSchema({ name: t.string(), location: t.geometry() })
  await writeParquet(path('places.parquet'), places, { schema })
}
