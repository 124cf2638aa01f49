import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { PYTHON } from '../../scripts/python.mjs'
import { writeParquet } from '../../ts/index.ts'
import { notate } from '../support/notation.js'

const SCRIPT = fileURLToPath(new URL('judge.py', import.meta.url))

/** Puts one question about all the files to one Python process. The result gives a file's answer, or throws. */
export async function ask(question, paths) {
  await promisify(execFile)(PYTHON, [SCRIPT, question, ...paths], { maxBuffer: Number.POSITIVE_INFINITY })
  return path => {
    const { answer, error } = JSON.parse(readFileSync(`${path}.${question}.json`, 'utf8'))
    if (error) throw new Error(`${question}: ${error}`)
    return answer
  }
}

/**
 * Writes each case's `load()`, which gives data and options, to its `path`, and puts one question about them all to one
 * Python process. The result gives a case's answer, or throws what its write or its read threw.
 */
export async function judge(question, cases) {
  const failures = new Map()
  for (const { path, load } of cases) {
    try {
      const { data, options } = await load()
      await writeParquet(path, data, options)
    } catch (error) {
      failures.set(path, error)
    }
  }
  const answerFor = await ask(question, cases.map(({ path }) => path).filter(existsSync))
  return path => {
    if (failures.has(path)) throw failures.get(path)
    return answerFor(path)
  }
}

/** In the shape of judge.py's answers. */
export const notateTable = table => table.columnNames.map(name => [name, notate(table.column(name).toArray())])

export const notateRows = ({ fields }, rows) => fields.map(({ name }) => [name, rows.map(row => notate(row[name]))])
