import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { convert } from '../../ts/convert/index.ts'
import { encodeParquet, openDataset, readMetadata, readRows, writeParquet } from '../../ts/index.ts'
import { failureOf, scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const CSV = 'id,tag\n2,b\n1,a\n'
const ROWS = [
  { id: 2n, tag: 'b' },
  { id: 1n, tag: 'a' },
]
/** Longer than what the types are guessed from. */
const LONG = `id,tag\n${`1,${'x'.repeat(100)}\n`.repeat(20_000)}`

test.each(['parquet', 'csv', 'tsv', 'jsonl', 'json', 'avro', 'arrow', 'arrows'])(
  '%s is told from its bytes',
  async to => {
    await convert(Buffer.from(CSV), scratch(`out.${to}`))
    const stream = Readable.from([gzipSync(readFileSync(scratch(`out.${to}`)))])
    await convert(stream, scratch(`from-${to}.csv.gz`), { sortBy: ['id'] })
    expect(String(gunzipSync(readFileSync(scratch(`from-${to}.csv.gz`))))).toBe('id,tag\n1,a\n2,b\n')
  },
)

test('Parquet keeps its types, metadata and codec, and may be its own output', async () => {
  const path = scratch('self.parquet')
  const rows = ROWS.map(row => ({ ...row, list: [{ at: new Date(0) }] }))
  await writeParquet(path, rows, { codec: 'zstd', metadata: { owner: 'me' } })
  const [before, { schema }] = [await readRows(path), await readMetadata(path)]
  await convert(path, path, { sortBy: ['id'], bloomFilters: ['id'] })
  const after = await readMetadata(path)
  expect(after).toMatchObject({ schema, keyValue: { owner: 'me' } })
  expect(after.rowGroups[0].columns[0]).toMatchObject({ codec: 'ZSTD', hasBloomFilter: true })
  expect(await readRows(path)).toEqual(before.reverse())
})

test('a dataset gets each row once, though the types were guessed wrong', async () => {
  const { rows } = await convert(Buffer.from(`${LONG}0.5,y`), scratch('set'), { partitionBy: ['tag'] })
  const dataset = await openDataset(scratch('set'))
  expect([rows, (await dataset.read()).numRows, dataset.files.length]).toEqual([20_001, 20_001, 2])
  await dataset.close()
})

test('a stream gets one file, with the types of all rows', async () => {
  const parts = []
  await convert(Buffer.from(`${LONG}0.5,y`), new WritableStream({ write: part => void parts.push(part) }))
  expect(await readRows(Buffer.concat(parts), { offset: 20_000 })).toEqual([{ id: 0.5, tag: 'y' }])
})

test.each([
  ['a ragged last row', Buffer.from(`${LONG}1`), /line 20002/],
  ['gzip that is cut short', gzipSync(LONG).subarray(0, -20), /gzip/],
])('%s leaves the folder as it was', async (name, bytes, message) => {
  mkdirSync(scratch(name))
  writeFileSync(scratch(`${name}/old.parquet`), 'old')
  for (const output of ['old.parquet', 'new.parquet', 'new.csv'])
    expect((await failureOf(() => convert(bytes, scratch(`${name}/${output}`)))).message).toMatch(message)
  expect(readdirSync(scratch(name))).toEqual(['old.parquet'])
  expect(readFileSync(scratch(`${name}/old.parquet`), 'utf8')).toBe('old')
})

test('a signal stops it', async () => {
  const stop = new AbortController()
  const options = { signal: stop.signal, onProgress: ({ share }) => share > 0.7 && stop.abort() }
  expect((await failureOf(() => convert(Buffer.from(LONG), scratch('stopped.parquet'), options))).code).toBe('ABORTED')
  expect(readdirSync(scratch('')).filter(name => name.includes('stopped'))).toEqual([])
})

test('text stays text in a spreadsheet, unless it is raw', async () => {
  const bytes = await encodeParquet([{ '=a': '@SUM(1)', b: -1 }])
  await convert(bytes, scratch('safe.csv'))
  await convert(bytes, scratch('raw.csv'), { raw: true })
  expect(readFileSync(scratch('safe.csv'), 'utf8')).toBe("'=a,b\n'@SUM(1),-1\n")
  expect(readFileSync(scratch('raw.csv'), 'utf8')).toBe('=a,b\n@SUM(1),-1\n')
})
