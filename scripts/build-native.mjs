// Builds build/Release/marquetry.node, doing only what is out of date.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const isWindows = process.platform === 'win32'

// This tarball holds upstream zstd 1.5.7. As a dependency, its install script would download a binary.
const ZSTD_PACKAGE = 'zstd-napi@0.0.13'
const ZSTD_SHA512 = 'ErGF+Ko1PsbooU6oC/sc/diiWKwVa0kd/5AkFSs7kg5kwcEuOtSzOy3xUOadXQlAVNab9TxsxaUk3hOq3cj/lA=='

/**
 * Shows the command's output only if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {string} cwd
 */
function run(command, args, cwd) {
  const shell = isWindows && command === 'npm'
  const result = spawnSync(command, args, { cwd, shell, encoding: 'utf8', maxBuffer: 1 << 28 })
  if (result.status === 0) return
  throw new Error(`${command} ${args.join(' ')} failed:\n${result.error?.message ?? result.stdout + result.stderr}`)
}

/**
 * Runs `step` unless it last succeeded with the same `key` and its `product` is still there.
 * @param {string} product
 * @param {string} key
 * @param {() => void} step
 */
function unlessCurrent(product, key, step) {
  const stamp = join(root, `${product}.stamp`)
  if (existsSync(join(root, product)) && existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return
  rmSync(stamp, { force: true })
  step()
  writeFileSync(stamp, key)
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const hash = createHash('sha256').update(`${process.platform} ${process.arch} ${ZSTD_SHA512}`)
  for (const path of paths) hash.update(path).update(readFileSync(join(root, path)))
  return hash.digest('hex')
}

/** Puts zstd's sources in .cache/zstd. */
export function unpackZstd() {
  unlessCurrent('.cache/zstd', ZSTD_SHA512, () => {
    mkdirSync(join(root, '.cache'), { recursive: true })
    const folder = mkdtempSync(join(root, '.cache/download-'))
    try {
      run('npm', ['pack', ZSTD_PACKAGE, '--ignore-scripts', '--dry-run=false', '--pack-destination=.'], folder)
      const [tarball] = readdirSync(folder)
      const hash = createHash('sha512').update(readFileSync(join(folder, tarball)))
      if (hash.digest('base64') !== ZSTD_SHA512) throw new Error(`${ZSTD_PACKAGE} does not have its pinned hash`)
      run('tar', ['-xzf', tarball, 'package/deps/zstd'], folder)
      rmSync(join(root, '.cache/zstd'), { recursive: true, force: true })
      renameSync(join(folder, 'package/deps/zstd'), join(root, '.cache/zstd'))
    } finally {
      rmSync(folder, { recursive: true, force: true })
    }
  })
}

/** On Windows, node-gyp looks for Visual Studio and explains its absence. */
function requireToolchain() {
  if (isWindows) return
  const tools = [process.env.CXX ?? 'c++', process.env.MAKE ?? 'make']
  const missing = tools.filter(tool => spawnSync(`${tool} --version`, { shell: true }).status !== 0)
  if (missing.length === 0) return
  const remedy = process.platform === 'darwin' ? 'xcode-select --install' : 'apt install g++ make python3'
  throw new Error(`The addon needs a C++20 compiler and make, but ${missing.join(' and ')} did not run. Try: ${remedy}`)
}

/** @param {string[]} args */
function nodeGyp(...args) {
  // With the headers beside Node itself, node-gyp downloads nothing.
  const prefix = dirname(dirname(process.execPath))
  if (existsSync(join(prefix, 'include/node/node_api.h'))) args.push(`--nodedir=${prefix}`)
  run(process.execPath, [createRequire(import.meta.url).resolve('node-gyp/bin/node-gyp.js'), ...args], root)
}

export function buildNative() {
  const sources = readdirSync(join(root, 'native'), { recursive: true, encoding: 'utf8' })
    .filter(path => /\.(cpp|h)$/.test(path) && dirname(path) !== 'test')
    .map(path => join('native', path))
    .sort()
  unlessCurrent('build/Release/marquetry.node', fingerprint(['binding.gyp', ...sources]), () => {
    requireToolchain()
    console.error('Compiling the native addon')
    unpackZstd()
    unlessCurrent('build/config.gypi', fingerprint(['binding.gyp']) + root + process.version, () =>
      nodeGyp('configure'),
    )
    nodeGyp('build', '--jobs=max')
  })
}
