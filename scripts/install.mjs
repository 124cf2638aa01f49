// Installs the locked dependencies of a folder (the project's by default) unless they are current.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const folder = process.argv[2] ?? fileURLToPath(new URL('..', import.meta.url))

/** @param {string} file */
const modified = file => statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  // The project's own scripts would build what the caller is about to.
  execSync(`npm ci --include=dev${process.argv[2] ? '' : ' --ignore-scripts'}`, { cwd: folder, stdio: 'inherit' })
}
