import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import {
  createWriteStream,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { PassThrough, Writable } from 'node:stream'
import { expect, test } from 'vitest'
import { createWriter, readRows, readTable, writeParquet } from '../../ts/index.ts'
import { isWindows, scratchFolder } from '../support/files.js'

const inScratch = scratchFolder()
const BUILT = new URL('../../dist/node/index.js', import.meta.url)
const rows = [{ x: 1 }, { x: 2 }]

let folderCount = 0
function oldFile() {
  const folder = inScratch(String(folderCount++))
  mkdirSync(folder)
  writeFileSync(`${folder}/data.parquet`, 'old', { mode: 0o640 })
  return `${folder}/data.parquet`
}

function expectUntouched(path) {
  expect([readFileSync(path, 'utf8'), readdirSync(dirname(path))]).toEqual(['old', ['data.parquet']])
}

/** A program that writes row groups of noise to `path` until something stops it. */
const endlessWriter = path => `
  import { createWriter } from '${BUILT}'
  const writer = createWriter(${JSON.stringify(path)}, { rowGroupRows: 10000, onProgress: () => console.log('written') })
  try {
    for (let i = 0; i < 2000; i++) await writer.write({ x: Float64Array.from({ length: 10000 }, Math.random) })
  } catch (error) { console.error(error.code, error.message) }`

test('a path is replaced, and keeps its mode and the links to it', async () => {
  const path = oldFile()
  symlinkSync(path, `${path}.link`)
  expect(await writeParquet(`${path}.link`, rows)).toEqual({ rows: 2, bytes: statSync(path).size, rowGroups: 1 })
  expect([await readRows(path), statSync(path).mode & 0o777, lstatSync(`${path}.link`).isSymbolicLink()]).toEqual([
    rows,
    isWindows ? 0o666 : 0o640,
    true,
  ])
})

test('a bad value after whole row groups leaves the old file', async () => {
  const path = oldFile()
  const writer = createWriter(path, { rowGroupRows: 1 })
  await writer.write({ x: Int32Array.of(1, 2, 3) })
  await expect(writer.write([{ x: 2.5 }])).rejects.toMatchObject({ row: 3, column: 'x', source: path })
  await expect(writer.close()).rejects.toMatchObject({ code: 'INVALID_VALUE' })
  expectUntouched(path)
})

test('input that throws leaves the old file', async () => {
  const path = oldFile()
  function* failing() {
    yield rows[0]
    throw new Error('upstream')
  }
  await expect(writeParquet(path, failing())).rejects.toThrow(/upstream/)
  expectUntouched(path)
})

test('an abort leaves the old file, also while the input hangs', async () => {
  const path = oldFile()
  const writer = createWriter(path)
  await writer.write(rows)
  await writer.abort()
  await expect(writer.close()).rejects.toMatchObject({ code: 'ABORTED' })
  const controller = new AbortController()
  async function* hanging() {
    yield rows[0]
    await new Promise(() => controller.abort())
  }
  await expect(writeParquet(path, hanging(), { signal: controller.signal })).rejects.toMatchObject({ code: 'ABORTED' })
  await expect(writeParquet(path, rows, { signal: controller.signal })).rejects.toMatchObject({ code: 'ABORTED' })
  expectUntouched(path)
})

// Windows has no limit on the size of a process's files.
test.skipIf(isWindows)('a disk that takes no more leaves the old file', async () => {
  const path = oldFile()
  const limited = `trap '' XFSZ; ulimit -f 400; exec "$0" --input-type=module -e "$1"`
  const { stderr } = spawnSync('sh', ['-c', limited, process.execPath, endlessWriter(path)], { encoding: 'utf8' })
  expect(stderr).toMatch(/^IO The file could not be written/)
  expectUntouched(path)
})

test.runIf(process.platform === 'linux')('a full disk is named', async () => {
  await expect(writeParquet('/dev/full', rows)).rejects.toThrow(/the disk is full/)
})

test('kill -9 leaves the old file', async () => {
  const path = oldFile()
  const child = spawn(process.execPath, ['--input-type=module', '-e', endlessWriter(path)])
  await once(child.stdout, 'data')
  child.kill('SIGKILL')
  expect((await once(child, 'exit'))[1]).toBe('SIGKILL')
  expect([readFileSync(path, 'utf8'), readdirSync(dirname(path)).filter(name => !name.startsWith('.'))]).toEqual([
    'old',
    ['data.parquet'],
  ])
})

test('a missing folder, a folder and a URL are named', async () => {
  await expect(writeParquet(inScratch('absent/x.parquet'), rows)).rejects.toThrow(/its folder does not exist/)
  await expect(writeParquet(inScratch('.'), rows)).rejects.toThrow(/it is a folder/)
  await expect(writeParquet('https://localhost/x.parquet', rows)).rejects.toMatchObject({ code: 'UNSUPPORTED' })
})

test('streams of Node and of the web are written and ended', async () => {
  const [first, second] = [inScratch('node.parquet'), inScratch('web.parquet')]
  const stream = createWriteStream(first)
  await writeParquet(stream, rows)
  await writeParquet(Writable.toWeb(createWriteStream(second)), rows)
  expect([stream.writableFinished, await readRows(first), await readRows(second)]).toEqual([true, rows, rows])
})

test('a stream that fails or is destroyed ends the write', async () => {
  await expect(writeParquet(new Writable({ write: (_, __, done) => done(new Error('broken')) }), rows)).rejects.toThrow(
    /broken/,
  )
  const vanishing = new Writable({ write: () => vanishing.destroy() })
  await expect(writeParquet(vanishing, rows)).rejects.toMatchObject({ code: 'IO' })
})

test('a slow destination holds the input back', async () => {
  let [produced, written, lead] = [0, 0, 0]
  function* tables() {
    for (; produced < 5000; produced++) yield { x: produced }
  }
  const slow = new WritableStream({ write: () => new Promise(resolve => setTimeout(resolve, 1)) })
  const onProgress = ({ rowsWritten }) => {
    written = rowsWritten
    lead = Math.max(lead, produced - written)
  }
  await writeParquet(slow, tables(), {
    rowGroupRows: 100,
    onProgress,
    schema: { fields: [{ name: 'x', type: 'int32' }] },
  })
  expect(written).toBe(5000)
  expect(lead).toBeLessThanOrEqual(300)
})

test('a writer takes every form in turn, and what it has taken may be changed', async () => {
  const path = inScratch('mixed.parquet')
  const writer = createWriter(path)
  const reused = { x: 0, list: [] }
  for (reused.x = 1; reused.x < 3; reused.x++) await writer.write([reused])
  const buffer = Float64Array.of(3)
  await writer.write({ x: buffer })
  buffer[0] = 99
  await writeParquet(inScratch('table.parquet'), [{ x: 4 }])
  void writer.write(await readTable(inScratch('table.parquet')))
  void writer.write([{ x: 5 }])
  expect(await writer.close()).toMatchObject({ rows: 5, rowGroups: 1 })
  expect((await readRows(path)).map(row => row.x)).toEqual([1, 2, 3, 4, 5])
  await expect(writer.write(rows)).rejects.toMatchObject({ code: 'CLOSED' })
})

test('a dangling link behind a linked folder leads to its own target', async () => {
  const path = oldFile()
  const folder = dirname(path)
  mkdirSync(`${folder}/real/sub`, { recursive: true })
  symlinkSync('real/sub', `${folder}/linked`)
  symlinkSync('../data.parquet', `${folder}/real/sub/link`)
  await writeParquet(`${folder}/linked/link`, rows)
  expect([readFileSync(path, 'utf8'), await readRows(`${folder}/real/data.parquet`)]).toEqual(['old', rows])
})

test('a stream that fails before the writer has loaded does not end the process', () => {
  const program = `import fs from 'node:fs'; import { writeParquet } from '${BUILT}'
    const writes = [writeParquet(fs.createWriteStream('/absent/x'), [{ x: 1 }]), writeParquet(${JSON.stringify(inScratch('unused'))}, fs.createReadStream('/absent/y'))]
    for (const { reason } of await Promise.allSettled(writes)) console.log(reason.name, /ENOENT/.test(reason.message))`
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' }).stdout).toBe(
    'ParquetError true\n'.repeat(2),
  )
})

test('an abort destroys an idle input stream', async () => {
  const input = new PassThrough({ objectMode: true })
  await expect(writeParquet(oldFile(), input, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    code: 'ABORTED',
  })
  expect(input.destroyed).toBe(true)
})

test('short columns wait for the values that show their type, and a bare row is refused', async () => {
  const path = inScratch('short.parquet')
  const writer = createWriter(path)
  for (const x of [[], [null], [1]]) await writer.write({ x })
  await writer.close()
  expect(await readRows(path)).toEqual([{ x: null }, { x: 1 }])
  await expect(createWriter(path).write({ x: 1 })).rejects.toThrow(/even for one/)
})
