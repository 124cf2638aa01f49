// The worker threads of the wasm back end in Node. Each case has a process of its own, which must end by itself.
import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { copyTo } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'

const ROWS = 200_000
const SUM = (ROWS * (ROWS - 1)) / 2
const inScratch = scratchFolder()
const DATA = inScratch('data.parquet')

beforeAll(() =>
  copyTo(DATA, `SELECT i::DOUBLE AS i, 'row ' || i AS text FROM range(${ROWS}) t(i)`, 'ROW_GROUP_SIZE 20000'),
)

/** Runs `work` as on a machine of `cores`, and gives its result with what the workers were sent. */
async function watch(work, { cores = 2, onSend = '', env } = {}) {
  const source = `const threads = require('node:worker_threads')
    require('node:os').availableParallelism = () => ${cores}
    const seen = { started: 0, kinds: [], sentBytes: 0 }
    threads.Worker = class extends threads.Worker {
      constructor(...given) { super(...given); seen.started++ }
      postMessage(task, transfer) {
        if (!seen.kinds.includes(task.kind)) seen.kinds.push(task.kind)
        for (const buffer of transfer) seen.sentBytes += buffer.byteLength
        super.postMessage(task, transfer)
        ${onSend}
      }
    }
    import('${new URL('../../dist/node/index.js', import.meta.url)}').then(async marquetry => {
      const [data, options] = [${JSON.stringify(DATA)}, { backend: 'wasm' }]
      const sumOf = async (source, more) =>
        (await marquetry.readTable(source, { ...options, ...more })).column('i').toArray().reduce((a, b) => a + b)
      const result = await (${work})
      console.log(JSON.stringify({ result, ...seen }))
    })`
  writeFileSync(inScratch('script.cjs'), source)
  const run = { timeout: 50_000, env: { ...process.env, ...env } }
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [inScratch('script.cjs')], run)
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

test('they read a large file themselves', async () => {
  expect(await watch('sumOf(data)')).toEqual({ result: SUM, started: 2, kinds: ['chunks'], sentBytes: 0 })
})

test('they write, and answer questions', async () => {
  const work = `marquetry.readTable(data, options)
    .then(table => marquetry.encodeParquet(table, { ...options, sortBy: ['text'] })).then(sumOf)`
  const { result, kinds } = await watch(work)
  expect({ result, kinds }).toEqual({ result: SUM, kinds: expect.arrayContaining(['chunks', 'query', 'encode']) })
})

test('a small read starts none, nor does any read on one core', async () => {
  expect(await watch('sumOf(data, { limit: 3, columns: ["i"] })')).toMatchObject({ result: 3, started: 0 })
  expect(await watch('sumOf(data)', { cores: 1 })).toMatchObject({ result: SUM, started: 0 })
})

test('the calling thread takes over from those that die', async () => {
  expect(await watch('sumOf(data)', { onSend: 'this.terminate()' })).toMatchObject({ result: SUM, kinds: ['chunks'] })
})

test('the Blob of a file stays on the calling thread', async () => {
  const { result, sentBytes } = await watch("require('node:fs').openAsBlob(data).then(sumOf)")
  expect([result, sentBytes > 0]).toEqual([SUM, true])
})

test('the Blob of a file that has changed since is named as the cause', async () => {
  const work = `(async (fs, copy) => {
    fs.copyFileSync(data, copy)
    const blob = await fs.openAsBlob(copy)
    fs.appendFileSync(copy, 'more')
    return sumOf(blob).catch(error => [error.code, error.cause.name, error.message])
  })(require('node:fs'), data + '.copy')`
  expect((await watch(work)).result).toEqual(['IO', 'NotReadableError', expect.stringContaining('If it has changed')])
})

test("they do not run the program's hooks", async () => {
  const hook = inScratch('hook.cjs')
  writeFileSync(hook, "if (!require('node:worker_threads').isMainThread) require('node:fs').writeSync(2, 'hooked')")
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(hook)}` }
  expect(await watch('sumOf(data)', { env })).toMatchObject({ result: SUM, kinds: ['chunks'] })
})
