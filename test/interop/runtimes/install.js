// Deno and workerd are large, so only the tests that run them install them, from their makers' npm packages.
import { execSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { unlessCurrent } from '../../../scripts/stamps.mjs'

const PACKAGES = 'deno@2.6.8 workerd@1.20261217.1'
const FOLDER = '.cache/tools/runtimes'

export const pathOf = relative => fileURLToPath(new URL(relative, import.meta.url))
export const TOOL_FOLDER = pathOf(`../../../${FOLDER}`)

export const installRuntimes = () =>
  unlessCurrent(FOLDER, PACKAGES, () => {
    mkdirSync(TOOL_FOLDER, { recursive: true })
    execSync(`npm install --prefix . --ignore-scripts ${PACKAGES}`, { cwd: TOOL_FOLDER, stdio: ['ignore', 2, 2] })
  })
