// Packs the package once, for all the tests of a run.
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Below this folder's node_modules, so that every project finds the tools there. */
const folder = fileURLToPath(new URL('.cache', import.meta.url))

export default function pack({ provide }) {
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder)
  const args = ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder]
  const name = execFileSync('npm', args, { cwd: new URL('../..', import.meta.url), encoding: 'utf8' })
  provide('tarball', join(folder, name.trim()))
}
