// Bundles the library for Node and for browsers, and writes its type declarations.
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { bundleForBrowsers } from './build-browser.mjs'
import { bundleForNode } from './build-node.mjs'
import { bundled } from './bundle.mjs'
import { declarations } from './declarations.mjs'
import { notices } from './notices.mjs'
import { filesIn, fingerprint, root, unlessCurrent } from './stamps.mjs'

/**
 * Replaces the folder's files one by one, so that whoever runs them meanwhile finds each one whole.
 * @param {string} folder
 * @param {import('./bundle.mjs').Files} files
 */
function publish(folder, files) {
  const path = join(root, folder)
  for (const [name, contents] of files) {
    mkdirSync(dirname(join(path, name)), { recursive: true })
    const draft = join(path, `../.draft-${process.pid}`)
    writeFileSync(draft, contents, { mode: name === 'cli.js' ? 0o755 : 0o644 })
    renameSync(draft, join(path, name))
  }
  for (const name of filesIn(folder)) if (!files.has(name)) rmSync(join(path, name), { force: true })
}

export function buildJs() {
  const sources = ['ts', 'scripts', 'wasm/pkg'].flatMap(folder => filesIn(folder).map(path => `${folder}/${path}`))
  const settings = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.types.json']
  return unlessCurrent('dist/node', fingerprint([...sources, ...settings]), async () => {
    publish('dist/node', await bundleForNode())
    publish('dist/browser', await bundleForBrowsers())
    writeFileSync(join(root, 'dist/NOTICE'), notices(bundled))
    publish('dist/types', declarations())
  })
}
