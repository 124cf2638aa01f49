// The built package in other runtimes than Node.
import { execFileSync } from 'node:child_process'
import { chmodSync, statSync } from 'node:fs'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { encodeParquet, readRows, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'
import { installRuntimes, pathOf, TOOL_FOLDER } from './runtimes/install.js'
import { startWorkerd } from './runtimes/workerd.js'

const built = pathOf('../../../dist')
const inScratch = scratchFolder()

beforeAll(installRuntimes)

test('in Deno, each of 40 open files gives its own values', async () => {
  // The files have one layout, so bytes of the wrong one decode without an error. They are too large to be read whole.
  const paths = times(40, owner => inScratch(`${owner}.parquet`))
  for (const [owner, path] of paths.entries()) {
    const rows = times(20_000, id => ({ owner, filler: Math.sqrt(id) }))
    await writeParquet(path, rows, { codec: 'none' })
  }
  const options = ['--no-config', '--no-remote', '--allow-read', '--allow-env', '--allow-sys', '--allow-ffi']
  const output = execFileSync(
    `${TOOL_FOLDER}/node_modules/.bin/deno`,
    ['run', ...options, pathOf('deno-reader.js'), `${built}/node/index.js`, ...paths],
    { encoding: 'utf8', env: { ...process.env, DENO_DIR: inScratch('deno'), DENO_NO_UPDATE_CHECK: '1' } },
  )
  expect(JSON.parse(output)).toEqual(times(40, owner => [owner]))
})

test('in Deno without --allow-sys, a file is replaced and keeps its mode', async () => {
  const path = inScratch('replaced.parquet')
  await writeParquet(path, [{ age: 'old' }])
  chmodSync(path, 0o640)
  const options = ['--no-config', '--no-remote', '--allow-read', '--allow-write', '--allow-env']
  execFileSync(`${TOOL_FOLDER}/node_modules/.bin/deno`, ['run', ...options, '-', `${built}/node/index.js`, path], {
    input: "await (await import(Deno.args[0])).writeParquet(Deno.args[1], [{ age: 'new' }])",
    env: { ...process.env, DENO_DIR: inScratch('deno'), DENO_NO_UPDATE_CHECK: '1' },
  })
  expect([await readRows(path), statSync(path).mode & 0o777]).toEqual([[{ age: 'new' }], 0o640])
})

// The first date has neither MessageChannel nor setImmediate, the second has MessageChannel, and the third has both.
test.each(['2025-01-01', '2025-09-01', '2026-12-01'])(
  'in workerd as of %s, a request that leaves batches() early does not hang later ones',
  async date => {
    const [groupRows, allRows] = [10_000, 100_000]
    const rows = times(allRows, id => ({ id, text: `row ${id}` }))
    const body = await encodeParquet(rows, { rowGroupRows: groupRows })
    const server = await startWorkerd(inScratch(date), `${built}/browser`, date)
    onTestFinished(server.stop)
    const take = async rowCount => {
      const response = await fetch(`${server.url}/?rows=${rowCount}`, { method: 'POST', body })
      return response.ok ? response.json() : `status ${response.status}`
    }
    for (let round = 0; round < 5; round++) {
      expect(await take(allRows)).toBe(allRows)
      expect(await take(groupRows)).toBe(groupRows)
    }
    const mixed = times(8, index => (index % 2 ? allRows : groupRows))
    expect(await Promise.all(mixed.map(take))).toEqual(mixed)
  },
)
