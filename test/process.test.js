// Each case has a process of its own, which must end by itself, with no crash and nothing on stderr.
import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { copyTo } from './support/duckdb.js'
import { BACKENDS, scratchFolder } from './support/files.js'

const ROWS = 200_000
const inScratch = scratchFolder()
const DATA = inScratch('data.parquet')

beforeAll(() =>
  copyTo(DATA, `SELECT i, 'row ' || i AS text FROM range(${ROWS}) t(i)`, 'COMPRESSION zstd, ROW_GROUP_SIZE 10000'),
)

/** Runs `main`, whose `startWorker()` runs `worker`, and resolves to the JSON that it prints. */
async function outcomeOf(backend, main, worker = '') {
  const script = inScratch('script.mjs')
  const source = `import { once } from 'node:events'
    import { isMainThread, parentPort, Worker } from 'node:worker_threads'
    import * as marquetry from '${new URL('../dist/node/index.js', import.meta.url)}'
    import { openFileCount, strikeAt } from '${new URL('faults/support.js', import.meta.url)}'
    const [data, backend] = ${JSON.stringify([DATA, backend])}
    const read = () => marquetry.readTable(data, { backend })
    const startWorker = () => new Worker(new URL(import.meta.url))
    if (isMainThread) console.log(JSON.stringify(await (async () => { ${main} })()))
    else { ${worker} }`
  writeFileSync(script, source)
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [script], { timeout: 50_000 })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

/** The main thread loads its back end only after the workers that had it are gone. */
const END_WORKERS_THEN_READ = `const exitCodes = []
  for (let i = 0; i < 3; i++) {
    const worker = startWorker()
    await once(worker, 'message')
    exitCodes.push(await worker.terminate())
  }
  return { exitCodes, rows: (await read()).numRows }`
const ENDED = { exitCodes: [1, 1, 1], rows: ROWS }

describe.each(BACKENDS)('on %s', backend => {
  test('a process exits after a read and a write', async () => {
    const main = `const copy = await marquetry.encodeParquet(await read(), { backend, codec: 'snappy' })
      return (await marquetry.readMetadata(copy)).numRows`
    expect(await outcomeOf(backend, main)).toBe(ROWS)
  })

  test('a process exits with a scan left half done', async () => {
    const main = `globalThis.file = await marquetry.openParquet(data, { backend })
      return (await file.batches()[Symbol.asyncIterator]().next()).done`
    expect(await outcomeOf(backend, main)).toBe(false)
  })

  test('workers read beside the main thread, and exit', async () => {
    const main = `const messages = [startWorker(), startWorker()].map(worker => once(worker, 'message'))
      return [(await read()).column('text').get(${ROWS - 1}), ...(await Promise.all(messages)).flat()]`
    const worker = `parentPort.postMessage((await read()).column('text').get(${ROWS - 1}))`
    expect(await outcomeOf(backend, main, worker)).toEqual(Array(3).fill(`row ${ROWS - 1}`))
  })

  test('a worker can be ended in the middle of a read', async () => {
    const worker = `const onProgress = () => parentPort.postMessage('reading')
      while (true) await marquetry.readTable(data, { backend, onProgress })`
    expect(await outcomeOf(backend, END_WORKERS_THEN_READ, worker)).toEqual(ENDED)
  })

  test('workers that end at any moment of a read leave no descriptor', async () => {
    const main = `const [before, exitCodes] = [openFileCount(), []]
      for (const moment of [10, 60]) {
        const worker = startWorker()
        worker.postMessage(moment)
        exitCodes.push(...(await once(worker, 'exit')))
      }
      return { exitCodes, leaked: openFileCount() - before }`
    // Node's module loader leaks its own descriptors when it is interrupted, so the first read is left alone.
    const worker = `const [moment] = await once(parentPort, 'message')
      const read = () => marquetry.readTable(data, { backend, limit: 20_000 })
      await read()
      await strikeAt(moment, () => setImmediate(process.exit, 7), async () => { while (true) await read() })`
    expect(await outcomeOf(backend, main, worker)).toEqual({ exitCodes: [7, 7], leaked: 0 })
  })

  test('process.exit() in the middle of a read and a write leaves no temporary file', async () => {
    const folder = inScratch(backend)
    mkdirSync(folder)
    const main = `const batches = (await marquetry.openParquet(data, { backend })).batches()
      const onProgress = () => {
        console.log(true)
        process.exit()
      }
      await marquetry.writeParquet(${JSON.stringify(folder)} + '/copy', batches, { backend, rowGroupRows: 10_000, onProgress })`
    expect(await outcomeOf(backend, main)).toBe(true)
    expect(readdirSync(folder)).toEqual([])
  })

  test('a worker can be ended in the middle of a write, and leaves no half of a file', async () => {
    const worker = `const table = await read()
      const onProgress = () => parentPort.postMessage('writing')
      const writer = marquetry.createWriter(data + '.copy', { backend, codec: 'snappy', rowGroupRows: 20_000, onProgress })
      while (true) await writer.write(table)`
    expect(await outcomeOf(backend, END_WORKERS_THEN_READ, worker)).toEqual(ENDED)
    expect(existsSync(`${DATA}.copy`)).toBe(false)
  })
})
