import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { readRows } from '../../../dist/node/index.js'
import { inRepository } from '../../browser/site.js'

const SAMPLE = inRepository('samples/orders.parquet')
export const sampleRowCount = (await readRows(SAMPLE, { backend: 'ts' })).length

/** Without what `npm run` adds, which points at this checkout. */
const userEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local_prefix)|^NODE_PATH$/.test(name),
  ),
)

const ROUND_TRIP = `import { backends, encodeParquet, openParquet, readRows } from 'marquetry'
const file = await openParquet(process.argv[2])
const copy = await encodeParquet(await file.read(), { codec: 'snappy' })
await file.close()
console.log(JSON.stringify({ backend: file.backend, rows: (await readRows(copy)).length, statuses: await backends() }))`

/** An empty project of a user's. */
export class Project {
  constructor(folder, env = {}) {
    this.folder = folder
    this.env = { ...userEnvironment, ...env }
    mkdirSync(folder)
    writeFileSync(this.path('package.json'), '{ "private": true }')
    writeFileSync(this.path('round-trip.mjs'), ROUND_TRIP)
  }

  path(name) {
    return join(this.folder, name)
  }

  async run(command, ...args) {
    return (await promisify(execFile)(command, args, { cwd: this.folder, env: this.env })).stdout
  }

  install(...args) {
    return this.run('npm', 'install', '--no-audit', '--no-fund', ...args)
  }

  async pack(folder) {
    return this.path((await this.run('npm', 'pack', '--ignore-scripts', '--silent', folder)).trim())
  }

  /** Reads the sample, writes it and reads that. `node` is the command that starts Node. */
  async roundTrip(node = [process.execPath]) {
    return JSON.parse(await this.run(...node, 'round-trip.mjs', SAMPLE))
  }

  async rowCountByCommand(backend) {
    const output = await this.run('npx', '--no', 'marquetry', 'cat', SAMPLE, '--backend', backend, '--format', 'jsonl')
    return output.trim().split('\n').length
  }
}
