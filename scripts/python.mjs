// The virtual environment of the benchmark and the interop tests.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const FOLDER = fileURLToPath(new URL('../.venv', import.meta.url))

export const PYTHON = `${FOLDER}/bin/python`

/**
 * Output goes to stderr, since stdout may be a report.
 * @param {string} requirements The path of a requirements file.
 */
export function preparePython(requirements) {
  if (!existsSync(PYTHON)) execFileSync('python3', ['-m', 'venv', FOLDER], { stdio: ['ignore', 2, 2] })
  const install = ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--requirement', requirements]
  execFileSync(PYTHON, install, { stdio: ['ignore', 2, 2] })
}
