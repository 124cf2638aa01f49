// Starts delta_judges.py. Delta's jars do not run on the Spark of the other tests, so they get one of their own.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { PYTHON } from '../../scripts/python.mjs'
import { readRows } from '../../ts/index.ts'

const [SPARK, DELTA] = ['4.2.0', '4.4.1']
const JARS = ['delta-spark_4.2_2.13', 'delta-storage', 'delta-kernel-api']
const TOOL_FOLDER = fileURLToPath(new URL(`../../.cache/tools/spark-${SPARK}-delta-${DELTA}`, import.meta.url))
const SCRIPT = fileURLToPath(new URL('delta_judges.py', import.meta.url))

function prepareSpark() {
  if (existsSync(TOOL_FOLDER)) return
  const partial = `${TOOL_FOLDER}.partial`
  rmSync(partial, { recursive: true, force: true })
  mkdirSync(partial, { recursive: true })
  const run = (program, ...args) => execFileSync(program, args, { cwd: partial, stdio: ['ignore', 2, 2] })
  const quietly = ['--quiet', '--disable-pip-version-check', '--no-compile']
  run(PYTHON, '-m', 'pip', 'install', ...quietly, '--no-deps', '--target', partial, `pyspark==${SPARK}`)
  for (const jar of JARS)
    run(
      'mvn',
      '--quiet',
      '--batch-mode',
      'dependency:copy',
      `-Dartifact=io.delta:${jar}:${DELTA}`,
      '-DoutputDirectory=jars',
    )
  renameSync(partial, TOOL_FOLDER)
}

/** Calls must not overlap. `folder` is for the judges' own files. */
export function startJudges(folder) {
  prepareSpark()
  mkdirSync(folder, { recursive: true })
  const env = { ...process.env, PYTHONPATH: TOOL_FOLDER, SPARK_HOME: join(TOOL_FOLDER, 'pyspark') }
  const python = spawn(PYTHON, [SCRIPT, join(TOOL_FOLDER, 'jars/*')], { cwd: folder, env })
  let log = ''
  python.stderr.on('data', text => {
    log = (log + text).slice(-4000)
  })
  const exited = once(python, 'exit')
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]()
  async function call(...request) {
    python.stdin.write(`${JSON.stringify(request)}\n`)
    const { value, done } = await lines.next()
    const { result, error } = done ? { error: `The judges ended: ${log}` } : JSON.parse(value)
    if (error) throw new Error(error)
    return result
  }
  return {
    call,
    /** `$table` in the SQL stands for the table. */
    async query(engine, table, sql, version = null) {
      const output = join(folder, 'answer.parquet')
      await call('query', engine, table, sql, version, output)
      return readRows(output)
    },
    async stop() {
      python.stdin.end()
      await exited
    },
  }
}
