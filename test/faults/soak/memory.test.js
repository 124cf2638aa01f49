// Allocations that the system refuses, in processes under real limits. Only Linux can set these from outside.
import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, describe, expect, test } from 'vitest'
import { writeParquet } from '../../../dist/node/index.js'
import { BACKENDS, scratchFolder } from '../../support/files.js'
import { columnsOf } from '../support.js'

const MIB = 2 ** 20
const inScratch = scratchFolder()

async function outputOf(command, script, ...args) {
  const path = fileURLToPath(new URL(script, import.meta.url))
  const { stdout, stderr } = await promisify(execFile)(command[0], [...command.slice(1), path, ...args])
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

describe.runIf(process.platform === 'linux')('with too little memory', () => {
  beforeAll(async () => {
    await writeParquet(inScratch('small'), columnsOf(30_000))
    await writeParquet(inScratch('value'), { v: [new Uint8Array(MIB)] })
    await writeParquet(inScratch('pages'), { v: new Float64Array(12 * MIB) })
    for (const codec of ['snappy', 'gzip', 'none']) {
      const options = { codec, encodings: { v: 'plain' }, ...(codec === 'gzip' && { level: 1 }) }
      await writeParquet(inScratch(`page-${codec}`), { v: [new Uint8Array(80 * MIB)] }, options)
    }
  })

  test.each(BACKENDS)('work on %s fails, leaves nothing, and the next read is right', async backend => {
    const before = readdirSync(inScratch(''))
    expect(await outputOf([process.execPath], 'capped.mjs', backend, inScratch(''))).toEqual({
      // A module whose memory cannot grow asks for fewer rows, down to one.
      'one page': backend === 'wasm' ? 'LIMIT_EXCEEDED' : 'OUT_OF_MEMORY',
      'one gzip page': 'OUT_OF_MEMORY',
      'one request': 'OUT_OF_MEMORY',
      'a typed array': 'OUT_OF_MEMORY',
      take: 'OUT_OF_MEMORY',
      write: 'OUT_OF_MEMORY',
      ...(backend === 'native' && { 'many pages': 'OUT_OF_MEMORY' }),
    })
    expect(readdirSync(inScratch(''))).toEqual(before)
  })

  test('for the stack of a thread, the addon works on the calling thread', async () => {
    const command = ['prlimit', `--stack=${256 * MIB}`, process.execPath]
    expect(await outputOf(command, 'threadless.mjs', inScratch('small'))).toEqual({ newThreads: 0 })
  })
})
