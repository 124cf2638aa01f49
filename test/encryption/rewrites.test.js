import { readFileSync, writeFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { expect, test, vi } from 'vitest'
import { run as runConvert } from '../../ts/cli/convert.ts'
import { convert } from '../../ts/convert/index.ts'
import { compact, encodeParquet, openDataset, readRows, writeDataset, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { BY_COLUMN, decryptionWith, KEYS, named, ROWS, UNIFORM } from './keys.js'

const spilled = vi.hoisted(() => [])
vi.mock('../../ts/io/file-sink.ts', async original => {
  const real = await original()
  const openScratchFile = async folder => {
    const file = await real.openScratchFile(folder)
    const { write } = file.sink
    file.sink.write = bytes => {
      spilled.push(Buffer.from(bytes))
      return write(bytes)
    }
    return file
  }
  return { ...real, openScratchFile }
})

const scratch = scratchFolder()
const decryption = decryptionWith()
const refusal = { code: 'ENCRYPTED' }

test.each([
  [true, undefined],
  [false, BY_COLUMN],
])(
  'the runs of a sort show their values: %s',
  async (shows, encryption) => {
    spilled.length = 0
    const bytes = await encodeParquet(ROWS.toReversed(), { sortBy: ['id'], sortBytes: 80_000, encryption })
    expect(spilled).not.toEqual([])
    expect(Buffer.concat(spilled).includes('secret')).toBe(shows)
    expect(await readRows(bytes, { decryption: encryption && decryption })).toEqual(ROWS)
  },
  60_000,
)

test('a dataset is appended to and compacted, and stays encrypted', async () => {
  const folder = scratch('dataset')
  for (const rows of [ROWS.slice(0, 10), ROWS.slice(10, 20)])
    await writeDataset(folder, rows, { encryption: BY_COLUMN, decryption })
  await expect(compact(folder)).rejects.toMatchObject(refusal)
  await expect(compact(folder, { decryption })).rejects.toMatchObject(refusal)
  const fewer = { ...UNIFORM, columns: { name: named('names') } }
  await expect(compact(folder, { decryption, encryption: fewer })).rejects.toMatchObject({ column: 'kind' })
  expect((await compact(folder, { decryption, encryption: UNIFORM, sortBy: ['id'] })).after.files).toBe(1)
  await expect(openDataset(folder)).rejects.toMatchObject(refusal)
  expect((await (await openDataset(folder, { decryption })).read()).toRows()).toEqual(ROWS.slice(0, 20))
})

test('an encrypted column cannot name folders', async () => {
  const writing = writeDataset(scratch('parts'), ROWS, { encryption: UNIFORM, partitionBy: ['kind'] })
  await expect(writing).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', column: 'kind' })
})

test('convert drops encryption only when asked', async () => {
  const [from, to] = [scratch('from.parquet'), scratch('to.jsonl')]
  await writeParquet(from, ROWS.slice(0, 9), { encryption: BY_COLUMN })
  await expect(convert(from, to, { decryption })).rejects.toMatchObject(refusal)
  await expect(convert(from, to, { decryption, encryption: UNIFORM })).rejects.toThrow(/encrypted output/)
  await expect(convert(Readable.from(['a\n1\n']), from, { encryption: UNIFORM })).rejects.toThrow(/temporary/)
  spilled.length = 0
  await convert(from, to, { decryption, dropEncryption: true, sortBy: ['name'] })
  expect(readFileSync(to, 'utf8')).toContain(ROWS[8].name)
  expect(Buffer.concat(spilled).subarray(0, 4).toString()).toBe('PARE')
})

test('the command line takes keys from a file', async () => {
  const [from, to, keys] = ['a.parquet', 'b.parquet', 'keys.json'].map(scratch)
  await writeParquet(from, ROWS.slice(0, 9), { encryption: UNIFORM })
  const hex = { footer: KEYS.footer.toString('hex'), tags: KEYS.tags.toString('hex') }
  writeFileSync(keys, JSON.stringify({ keys: hex, footerKey: 'tags' }))
  await runConvert([from, to, '--keys', keys, '--encrypt', keys])
  expect(await readRows(to, { decryption: decryptionWith({ tags: KEYS.tags }) })).toEqual(ROWS.slice(0, 9))
  writeFileSync(keys, 'hunter2')
  await expect(runConvert([from, to, '--keys', keys])).rejects.toThrow(
    /^The file for --keys cannot be read \(it is not JSON\).$/,
  )
})

test('a plaintext footer has no GeoParquet bounds', async () => {
  const geo = JSON.stringify({ primary_column: 'place', columns: { place: { bbox: [12.3456, 1, 13, 2] } } })
  const bytes = await encodeParquet(ROWS, { metadata: { geo }, encryption: { ...UNIFORM, plaintextFooter: true } })
  expect(['primary_column', '12.3456'].map(text => Buffer.from(bytes).includes(text))).toEqual([true, false])
})

test('an error about a decrypted value does not show it', async () => {
  const bytes = await encodeParquet([{ card: 9007199254740993n }], { encryption: UNIFORM })
  const error = await readRows(bytes, { decryption, int64: 'number' }).catch(error => error)
  expect(error).toMatchObject({ code: 'OUT_OF_RANGE', message: expect.not.stringContaining('900719') })
})
