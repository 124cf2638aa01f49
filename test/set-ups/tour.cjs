// A walk through every entry point, whose outcome must not depend on where it runs.
const { mkdtempSync, readdirSync, readFileSync, writeFileSync } = require('node:fs')
const { join } = require('node:path')
const { pathToFileURL } = require('node:url')
const marquetry = require('marquetry')
const { convert } = require('marquetry/convert')
const hyparquet = require('marquetry/hyparquet')
const parquetjs = require('marquetry/parquetjs')

const { compact, deleteRows, encodeParquet, openDataset, openParquet, readRows, readTable, stringify } = marquetry
const { writeDataset, writeParquet } = marquetry

const ROWS = Array.from({ length: 3000 }, (_, id) => ({
  id,
  city: ['Oslo', 'Lima', null][id % 3],
  price: id % 7 ? id / 4 : null,
  at: new Date(id * 1000),
  raw: Buffer.from([id % 256]),
  tags: [`t${id % 5}`],
}))
const FEW = ROWS.slice(0, 6)

const STEPS = {
  async fixtures({ backend, fixtures }) {
    const names = readdirSync(fixtures)
      .sort()
      .filter(name => name.endsWith('.parquet') && !name.startsWith('int96'))
    const copy = async name =>
      encodeParquet(await readTable(readFileSync(join(fixtures, name)), { backend }), { backend })
    return Promise.all(names.map(async name => readRows(await copy(name), { backend, limit: 20 })))
  },
  async questions({ backend, folder }) {
    const path = join(folder, 'rows.parquet')
    await writeParquet(path, ROWS, { backend, codec: 'brotli', sortBy: ['city'] })
    const file = await openParquet(new URL(pathToFileURL(path).href), { backend })
    const table = await file.read({ filter: { raw: Buffer.from([3]), at: { $gt: new Date(0) } }, orderBy: ['price'] })
    const totals = await file.aggregate({ groupBy: ['city'], values: { total: { $sum: 'price' } } })
    await file.close()
    const fromArrow = await readRows(await encodeParquet(await table.toArrowIPC()))
    return [file.backend, fromArrow, totals.toRows(), table.column('raw').get(0) instanceof Uint8Array]
  },
  async variants({ backend }) {
    const schema = marquetry.defineSchema({ value: marquetry.t.variant() })
    return readRows(await encodeParquet([{ value: { raw: Buffer.from('a'), at: new Date(0) } }], { backend, schema }))
  },
  async encryption({ backend }) {
    const footerKey = Buffer.alloc(16, 1)
    const bytes = await encodeParquet(FEW, { backend, encryption: { footerKey: { key: footerKey } } })
    return readRows(bytes, { backend, decryption: { keys: () => footerKey } })
  },
  async datasets({ backend, folder }) {
    const outcomes = []
    for (const format of [undefined, 'delta']) {
      const path = join(folder, format ?? 'plain')
      for (const rows of [FEW, FEW]) await writeDataset(path, rows, { backend, format, partitionBy: ['city'] })
      await deleteRows(path, { id: 1 })
      await compact(path)
      outcomes.push((await (await openDataset(path, { backend })).read({ orderBy: ['id'] })).toRows())
    }
    return outcomes
  },
  async conversions({ backend, folder }) {
    const paths = ['in.csv', 'a.parquet', 'b.avro', 'c.arrow', 'd.jsonl', 'e.csv'].map(name => join(folder, name))
    writeFileSync(paths[0], 'id,city,day\n1,Oslo,2024-01-02\n2,Łódź,\n')
    for (let i = 1; i < paths.length; i++) await convert(paths[i - 1], paths[i], { backend })
    return readFileSync(paths.at(-1), 'utf8')
  },
  async dropIns({ folder }) {
    const path = join(folder, 'old.parquet')
    const schema = new parquetjs.ParquetSchema({ city: { type: 'UTF8' }, raw: { type: 'BYTE_ARRAY' } })
    const writer = await parquetjs.ParquetWriter.openFile(schema, path)
    await writer.appendRow({ city: 'Oslo', raw: Buffer.from('a') })
    await writer.close()
    const reader = await parquetjs.ParquetReader.openFile(path)
    const first = await reader.getCursor().next()
    await reader.close()
    const file = hyparquet.parquetWriteBuffer({ columnData: [{ name: 'raw', data: [Buffer.from('b')] }] })
    const sources = [await file, await hyparquet.asyncBufferFromFile(path)]
    return [first, await Promise.all(sources.map(file => hyparquet.parquetReadObjects({ file })))]
  },
  failures: async ({ backend }) =>
    Promise.all(
      ['absent.parquet', Buffer.alloc(20), await encodeParquet(FEW)].map(source =>
        readRows(source, { backend, columns: ['town'] }).catch(error => [error.message, error.column]),
      ),
    ),
}

module.exports = async function tour(fixtures) {
  const outcomes = {}
  for (const backend of ['native', 'wasm', 'ts']) {
    const folder = mkdtempSync('tour-')
    for (const [name, step] of Object.entries(STEPS))
      outcomes[`${name} on ${backend}`] = stringify(await step({ backend, folder, fixtures }))
  }
  return outcomes
}
