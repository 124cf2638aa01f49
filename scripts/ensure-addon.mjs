// Compiles the addon of an installed package, if no prebuilt one loads.
// It must be the "install" script: without one, npm runs node-gyp by itself and fails when that does.
import { spawnSync } from 'node:child_process'
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { ADDON, BUILD_FAILURE, tryBuildNative } from './build-native.mjs'
import { filesIn, root } from './stamps.mjs'

/** In a process of its own, since a damaged addon can crash the one that loads it. */
function addonLoads() {
  const probe = `import('./dist/node/index.js').then(async m => process.exit((await m.backends())[0].loaded ? 0 : 1))`
  return spawnSync(process.execPath, ['-e', probe], { cwd: root }).status === 0
}

const remove = (/** @type {string} */ path) => rmSync(join(root, path), { recursive: true, force: true })

// In a clone, prepare.mjs builds it.
const isClone = existsSync(join(root, 'ts'))
if (!isClone && !addonLoads()) {
  remove('build')
  await tryBuildNative()
  const leftovers = filesIn('build').map(path => `build/${path}`)
  for (const path of [...leftovers, '.cache', 'node_modules/node-addon-api']) {
    if (path !== ADDON && path !== BUILD_FAILURE) remove(path)
  }
}
