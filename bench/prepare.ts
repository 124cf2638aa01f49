// Fetches and makes what a run needs beyond the locked packages.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { PYTHON } from '../scripts/python.mjs'
import { versionOf } from './engines/engine.js'
import { loadEngine } from './engines/index.js'
import type { Job } from './jobs.js'
import { inBench } from './processes.js'

/** The table that make.py writes last. */
const LAST_TABLE = 'documents.parquet'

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

export const prepareFloor = (): void => run('bash', 'floor/build.sh')

export function prepareTables(folder: string): void {
  if (existsSync(join(folder, LAST_TABLE))) return
  console.error(`Writing the tables, about 1 GB, to ${folder}`)
  run(PYTHON, 'make.py', folder)
}

/** The orders as a peer writes them by default. */
export async function prepareRewrite(folder: string, { file, writer }: Job): Promise<void> {
  if (!writer || existsSync(join(folder, file))) return
  if (writer.engine === 'polars') preparePolars()
  const write = await (await loadEngine(writer.engine)).prepareWrite?.(join(folder, 'orders.snappy.parquet'))
  await write?.(join(folder, file), writer.codec)
}
