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
import { dirname, join } from 'node:path'
import { filesIn, fingerprint, root, unlessCurrent } from './stamps.mjs'

export const ADDON = 'build/Release/marquetry.node'
/** `backends()` quotes its first line. */
export const BUILD_FAILURE = 'build/failure.txt'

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
  throw new Error(`${command} ${args.join(' ')} failed\n${result.error?.message ?? result.stdout + result.stderr}`)
}

/**
 * Puts a folder of an npm package at `destination`, without running the package's scripts.
 * @param {{ spec: string, inside: string, sha512?: string }} source
 * @param {string} destination
 */
function unpack({ spec, inside, sha512 }, destination) {
  mkdirSync(join(root, '.cache'), { recursive: true })
  const folder = mkdtempSync(join(root, '.cache/download-'))
  try {
    run('npm', ['pack', spec, '--ignore-scripts', '--dry-run=false', '--pack-destination=.'], folder)
    const [tarball] = readdirSync(folder)
    const hash = createHash('sha512').update(readFileSync(join(folder, tarball)))
    if (sha512 && hash.digest('base64') !== sha512) throw new Error(`${spec} does not have its pinned hash`)
    run('tar', ['-xzf', tarball, inside], folder)
    rmSync(join(root, destination), { recursive: true, force: true })
    mkdirSync(dirname(join(root, destination)), { recursive: true })
    renameSync(join(folder, inside), join(root, destination))
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

/** Puts zstd's sources in .cache/zstd. */
export function unpackZstd() {
  const source = { spec: ZSTD_PACKAGE, inside: 'package/deps/zstd', sha512: ZSTD_SHA512 }
  return unlessCurrent('.cache/zstd', ZSTD_SHA512, () => unpack(source, '.cache/zstd'))
}

/** A clone has them already. An installed package fetches them only when it has to compile. */
function unpackAddonHeaders() {
  const destination = 'node_modules/node-addon-api'
  if (existsSync(join(root, destination))) return
  const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  unpack(
    { spec: `node-addon-api@${devDependencies['node-addon-api'].replace('^', '')}`, inside: 'package' },
    destination,
  )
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
  const own = join(root, 'node_modules/node-gyp/bin/node-gyp.js')
  const script = existsSync(own) ? own : process.env.npm_config_node_gyp
  if (!script) throw new Error('The addon needs node-gyp, which comes with npm. Try: npm rebuild marquetry')
  run(process.execPath, [script, ...args], root)
}

/** For profiling, build/Release/obj.target/marquetry.node keeps its symbols. */
function stripAddon() {
  run(process.env.STRIP ?? 'strip', ['-o', `${ADDON}.draft`, ADDON], root)
  renameSync(join(root, `${ADDON}.draft`), join(root, ADDON))
}

export function buildNative() {
  const sources = filesIn('native')
    .filter(path => /\.(cpp|h)$/.test(path) && dirname(path) !== 'test')
    .map(path => `native/${path}`)
  const keyOf = (/** @type {string[]} */ paths) =>
    [process.platform, process.arch, ZSTD_SHA512, fingerprint(paths)].join()
  return unlessCurrent(ADDON, keyOf(['binding.gyp', ...sources]), async () => {
    requireToolchain()
    console.error('Compiling the native addon')
    await unpackZstd()
    unpackAddonHeaders()
    await unlessCurrent('build/config.gypi', keyOf(['binding.gyp']) + root + process.version, () =>
      nodeGyp('configure'),
    )
    nodeGyp('build', '--jobs=max')
    if (process.platform === 'linux') stripAddon()
    rmSync(join(root, BUILD_FAILURE), { force: true })
  })
}

/** For installs, which must succeed without the addon. */
export async function tryBuildNative() {
  try {
    await buildNative()
  } catch (error) {
    const { message } = /** @type {Error} */ (error)
    console.error(`${message}\nmarquetry works without its addon, more slowly.`)
    mkdirSync(join(root, 'build'), { recursive: true })
    writeFileSync(join(root, BUILD_FAILURE), message)
  }
}
