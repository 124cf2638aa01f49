// Small files of every type, nesting, encoding and codec, each with a filter that suits it.
import { readFileSync } from 'node:fs'
import { Decimal, defineSchema, encodeParquet, t } from '../../dist/node/index.js'
import { times } from '../support/random.js'

export const CODECS = ['none', 'snappy', 'zstd', 'gzip', 'brotli', 'lz4']
const ROW_COUNT = 40

function line(i) {
  const wkb = Buffer.alloc(41)
  wkb.set([1, 2, 0, 0, 0, 2])
  for (let k = 0; k < 4; k++) wkb.writeDoubleLE(i + k, 9 + 8 * k)
  return wkb
}

const variant = i =>
  [{ id: BigInt(i), tags: ['a', null, { b: 1.5 }] }, [i, new Date(i), new Decimal(5n, 1)], 'x'][i % 3]
const typed = type => t.struct({ value: t.optional(t.binary()), typed_value: t.optional(type) })
const shredded = { ...typed(t.struct({ id: typed(t.int64()) })), annotation: 'variant' }
shredded.fields.unshift({ ...t.binary(), name: 'metadata' })

/** For each column its type, its value in row `i`, and an operator to filter it by. */
const COLUMNS = {
  id: [t.int32(), i => i, { $gte: 25 }],
  text: [t.optional(t.string()), i => (i % 5 ? `prefix é ${i % 13}` : null), { $eq: 'prefix é 3' }],
  flag: [t.boolean(), i => i % 3 === 0, { $eq: true }],
  big: [t.optional(t.uint64()), i => (i % 4 ? BigInt(i) << 50n : null), { $gt: 1n << 55n }],
  real: [t.double(), i => i / 4, { $lt: 2 }],
  half: [t.float16(), i => i, { $gt: 30 }],
  money: [t.decimal(30, 2), i => i - 20, { $lt: 0 }],
  cents: [t.decimal(9, 2), i => i, { $eq: 7 }],
  day: [t.date(), i => new Date(i * 864e5), { $lt: new Date(864e6) }],
  moment: [t.timestamp('ns'), i => new Date(i), { $gt: new Date(30) }],
  clock: [t.time('ms'), i => `12:00:${10 + i}`, { $lt: '12:00:20' }],
  uuid: [t.uuid(), i => `00000000-0000-0000-0000-0000000000${10 + i}`, { $ne: null }],
  span: [t.interval(), i => ({ months: i, days: 1, milliseconds: 2 }), { $ne: null }],
  lists: [t.optional(t.list(t.list(t.optional(t.int8())))), i => (i % 7 ? times(i % 3, k => [k, null]) : null)],
  map: [
    t.map(t.string(), t.struct({ a: t.optional(t.float()) })),
    i => new Map(times(i % 3, k => [`k${k}`, { a: i }])),
  ],
  variant: [t.variant(), variant],
  shredded: [shredded, variant],
  shape: [t.geometry(), line, { $intersectsBox: [0, 0, 9, 9] }],
  globe: [t.geography(), line, { $intersectsBox: [0, 0, 9, 9] }],
}

/** With several pages in each of two row groups, checksums, indexes and a Bloom filter. */
export async function writeSeed(names, options) {
  const columns = Object.entries(COLUMNS).filter(([name]) => names.includes(name))
  const schema = defineSchema(Object.fromEntries(columns.map(([name, [type]]) => [name, type])))
  const rows = times(ROW_COUNT, i => Object.fromEntries(columns.map(([name, [, valueAt]]) => [name, valueAt(i)])))
  const bloomFilters = names.filter(name => name === 'text' || name === 'cents')
  const layout = { codec: 'none', rowGroupRows: ROW_COUNT / 2, pageBytes: 60, bloomFilters }
  const bytes = await encodeParquet(rows, { schema, ...layout, ...options })
  const tests = columns.flatMap(([name, [, , operator]]) => (operator ? [{ [name]: operator }] : []))
  return { name: `${names} ${JSON.stringify(options ?? {})}`, bytes, filter: { $or: tests } }
}

/** For what our writer does not make, such as V2 pages and INT96. */
const FIXTURES = ['parquetjs-v2-pages-utf16-ordered-stats', 'int96-negative-nanos-of-day', 'maps-with-non-string-keys']

export function allSeeds() {
  const fixtures = FIXTURES.map(name => ({
    name,
    bytes: new Uint8Array(readFileSync(new URL(`../fixtures/${name}.parquet`, import.meta.url))),
  }))
  return Promise.all([
    ...CODECS.map(codec => writeSeed(['id', 'text'], { codec })),
    ...['plain', 'dictionary', 'delta'].flatMap(encoding => [
      writeSeed(['text', 'big', 'money'], { encodings: [encoding] }),
      writeSeed(['id', 'lists', 'map'], { encodings: [encoding] }),
    ]),
    ...['alp', 'byte-stream-split'].map(encoding => writeSeed(['real'], { encodings: [encoding] })),
    writeSeed(['flag', 'half', 'cents', 'day']),
    writeSeed(['moment', 'clock', 'uuid', 'span']),
    ...['variant', 'shredded', 'shape', 'globe'].map(name =>
      writeSeed(['id', name], { encodings: ['plain'], pageBytes: 400 }),
    ),
    ...fixtures,
  ])
}
