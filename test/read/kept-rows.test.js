// A value that a user keeps must not keep its neighbours or its chunk alive.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { defineSchema, t, writeParquet } from '../../ts/index.ts'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const pathOf = relative => fileURLToPath(new URL(relative, import.meta.url))
const path = scratchFolder()('kept.parquet')

/** One value of about 200 bytes is kept in each 100, so those between two of them come to 20 kB. */
const STRIDE = 100
const MAX_BYTES_PER_VALUE = 5000

const textOf = id => `row ${id} `.padEnd(200, 'x')
const bytesOf = id => new TextEncoder().encode(textOf(id))
const wordsOf = id => times(8, word => `word ${word} of row ${id}`.padEnd(25, '.'))

const COLUMNS = {
  text: [t.string(), textOf],
  accents: [t.string(), id => `é${textOf(id)}`],
  dictionary: [t.string(), id => textOf(id >> 1)],
  json: [t.json(), id => JSON.stringify({ text: textOf(id) })],
  list: [t.list(t.string()), wordsOf],
  map: [t.map(t.string(), t.string()), id => new Map([[textOf(id), textOf(-id)]])],
  struct: [t.struct({ text: t.optional(t.string()) }), id => ({ text: textOf(id) })],
  binary: [t.binary(), bytesOf],
  binaryDictionary: [t.binary(), id => bytesOf(id >> 1)],
  fixed: [t.binary(200), bytesOf],
  variant: [t.variant(), id => ({ text: textOf(id), bytes: bytesOf(id) })],
}
const mapColumns = pick => Object.fromEntries(Object.entries(COLUMNS).map(([name, parts]) => [name, pick(parts, name)]))

beforeAll(() =>
  writeParquet(
    path,
    times(20_000, id => mapColumns(([, make]) => make(id))),
    {
      schema: defineSchema(mapColumns(([type]) => type)),
      codec: 'gzip',
      encodings: mapColumns((_, name) => (/dictionary/i.test(name) ? 'dictionary' : 'plain')),
    },
  ),
)

test.each(BACKENDS)('on %s, memory follows the values that are kept', async backend => {
  const entry = new URL('../../dist/node/index.js', import.meta.url).href
  const args = ['--expose-gc', '--single-threaded', pathOf('kept-rows.js'), entry, path, backend, STRIDE]
  const { stdout } = await promisify(execFile)(process.execPath, args)
  const measured = Object.entries(JSON.parse(stdout))
  expect(measured).toHaveLength(3 * Object.keys(COLUMNS).length)
  expect(measured.filter(([, bytes]) => bytes > MAX_BYTES_PER_VALUE)).toEqual([])
})
