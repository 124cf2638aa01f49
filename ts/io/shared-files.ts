// Calls on files and folders that other processes use at the same time. in-use.ts says why they try again.
import { renameSync } from 'node:fs'
import * as fs from 'node:fs/promises'
import { ignore } from '../support/promises.js'
import { mayBeInUse, retrying } from './in-use.js'

/** Longer than for a read, since giving up loses work. */
const CHANGE_MILLISECONDS = 10_000
const IN_ONE_STEP_MILLISECONDS = 200

export const lstat: typeof fs.lstat = retrying(fs.lstat)
export const mkdir: typeof fs.mkdir = retrying(fs.mkdir)
export const readdir: typeof fs.readdir = retrying(fs.readdir)
export const readFile: typeof fs.readFile = retrying(fs.readFile)
export const realpath: typeof fs.realpath = retrying(fs.realpath)
export const stat: typeof fs.stat = retrying(fs.stat)
export const writeFile: typeof fs.writeFile = retrying(fs.writeFile)
export const rename: typeof fs.rename = retrying(fs.rename, CHANGE_MILLISECONDS)
export const rm: typeof fs.rm = retrying(fs.rm, CHANGE_MILLISECONDS)

/** Synchronous, so that nothing in this thread sees the path empty or exits while it is. */
function renameInTwoSteps(from: string, to: string, aside: string): void {
  renameSync(to, aside)
  try {
    renameSync(from, to)
  } catch (error) {
    renameSync(aside, to)
    throw error
  }
}

/** Renames over a file that may stay open for long. Windows cannot replace that one, but can move it aside. */
export function replaceFile(from: string, to: string): Promise<void> {
  const start = performance.now()
  const attempt = (): Promise<void> =>
    fs.rename(from, to).catch(error => {
      // EBUSY is about `from`.
      if (!mayBeInUse(error) || error.code === 'EBUSY' || performance.now() - start < IN_ONE_STEP_MILLISECONDS)
        throw error
      renameInTwoSteps(from, to, `${from}.old`)
      return rm(`${from}.old`).catch(ignore)
    })
  return retrying(attempt, CHANGE_MILLISECONDS)()
}
