import * as fl from '@uwdata/flechette'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { createWriter, encodeParquet, openDataset, readRows, readTable, writeDataset } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const ROWS = [
  { id: 1, word: 'b' },
  { id: 2, word: 'a' },
  { id: 3, word: 'b' },
]
const whole = arrow.tableFromJSON(ROWS)
const table = whole.slice(0, 2).concat(whole.slice(2))
const empty = new arrow.Table(table.schema)
const ipc = (source, kind = 'stream') => arrow.tableToIPC(source, kind).slice()

async function* bytewise(bytes) {
  for (const byte of bytes) yield Uint8Array.of(byte)
}

const FORMS = {
  'a stream': source => ipc(source),
  'a file': source => ipc(source, 'file'),
  'an ArrayBuffer': source => ipc(source).buffer,
  'bytes that are not aligned': source => Buffer.concat([Buffer.alloc(1), ipc(source, 'file')]).subarray(1),
  'a sync reader': source => arrow.RecordBatchReader.from(ipc(source)),
  'a sync reader of a file': source => arrow.RecordBatchReader.from(ipc(source, 'file')),
  'an async reader': source => arrow.RecordBatchReader.from(bytewise(ipc(source))),
  'an opened reader': async source => (await arrow.RecordBatchReader.from(bytewise(ipc(source)))).open(),
  'a reader of a promise': source => arrow.RecordBatchReader.from(Promise.resolve(ipc(source))),
}

describe.each(Object.entries(FORMS))('%s', (name, make) => {
  test('is data for a file, a writer and a dataset', async () => {
    expect(await readRows(await encodeParquet(await make(table)))).toEqual(ROWS)

    const writer = createWriter(scratch(`${name}.parquet`))
    await writer.write(await make(table))
    await writer.write(await make(table))
    await writer.close()
    expect(await readRows(scratch(`${name}.parquet`))).toEqual([...ROWS, ...ROWS])

    await writeDataset(scratch(name), await make(table), { partitionBy: ['word'] })
    const rows = (await (await openDataset(scratch(name))).read()).toRows()
    expect(rows.sort((a, b) => a.id - b.id)).toEqual(ROWS)
  })

  test('without rows gives its schema', async () => {
    const copy = await readTable(await encodeParquet(await make(empty)))
    expect([copy.numRows, copy.schema.fields.map(field => field.type)]).toEqual([0, ['double', 'string']])
  })
})

test('streams that follow one another are all written, unless their schemas differ', async () => {
  expect(await readRows(await encodeParquet(Buffer.concat([ipc(table), ipc(table)])))).toEqual([...ROWS, ...ROWS])
  await expect(encodeParquet(Buffer.concat([ipc(table), ipc(table.select(['id']))]))).rejects.toThrow(/another schema/)
})

test('a dictionary of values that no number holds is read', async () => {
  const types = { id: fl.dictionary(fl.int64()) }
  const bytes = fl.tableToIPC(fl.tableFromArrays({ id: [2n ** 62n + 1n] }, { types, useBigInt: true }), {})
  expect(await readRows(await encodeParquet(bytes))).toEqual([{ id: 2n ** 62n + 1n }])
})

test.each([
  ['no bytes', new Uint8Array(0)],
  ['zeros', new ArrayBuffer(64)],
  ['text', Buffer.from('name,price\ntea,3\n')],
  ['Parquet', await encodeParquet(ROWS)],
])('%s is not taken for Arrow', (_, bytes) =>
  expect(encodeParquet(bytes)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining('not an Arrow IPC'),
  }),
)

test.each(['stream', 'file'])('a %s that is cut short is refused', kind =>
  expect(encodeParquet(ipc(table, kind).subarray(0, -20))).rejects.toMatchObject({ code: 'TRUNCATED' }),
)

test('a reader that was read to its end is refused', async () => {
  const reader = arrow.RecordBatchReader.from(ipc(table))
  reader.readAll()
  await expect(encodeParquet(reader)).rejects.toThrow(/read to its end/)
})
