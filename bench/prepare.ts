// Fetches and makes what a run needs beyond the locked packages.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { PYTHON } from '../scripts/python.mjs'
import { versionOf } from './engines/engine.js'
import { inBench } from './processes.js'

/** The table that make.py writes last. */
const LAST_TABLE = 'wide.snappy.parquet'

/** Output goes to stderr, since stdout is the report. */
function run(program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd: inBench('.'), stdio: ['ignore', 2, 2] })
}

/** Polars' binaries ask for Node 22 but run on 20, where npm installs them only by name. */
export function preparePolars(): void {
  const name = `nodejs-polars-${process.platform}-${process.arch}${process.platform === 'linux' ? '-gnu' : ''}`
  if (existsSync(inBench(`node_modules/${name}`))) return
  run('npm', 'install', '--no-save', `${name}@${versionOf('nodejs-polars')}`)
}

export function prepareTables(folder: string): void {
  if (existsSync(join(folder, LAST_TABLE))) return
  console.error(`Writing the tables, about 600 MB, to ${folder}`)
  run(PYTHON, 'make.py', folder)
}
