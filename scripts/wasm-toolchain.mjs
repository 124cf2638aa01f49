// Finds or installs the tools that build wasm/. As a command, it runs its arguments with those tools.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @typedef {NodeJS.ProcessEnv} Environment */

export const crate = fileURLToPath(new URL('../wasm', import.meta.url))
const tools = join(crate, '../.cache/tools')

export const TARGET = 'wasm32-unknown-unknown'
const RUSTC = process.env.RUSTC ?? 'rustc'
const CLANG_REMEDY = process.platform === 'darwin' ? 'brew install llvm' : 'apt install clang llvm'
const MIN_RUST_MINOR = 88
const CARGO_FUZZ_VERSION = '0.13.2'
const CLANGS = ['clang-22', 'clang', '/opt/homebrew/opt/llvm/bin/clang', '/usr/local/opt/llvm/bin/clang']

// One Huffman and one sequence decoder keep the module small. Unused compressors would only slow the build.
const ZSTD_MACROS = [
  'HUF_FORCE_DECOMPRESS_X1',
  'ZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT',
  'ZSTD_STRIP_ERROR_STRINGS',
  // The literals of any block fit, so the decoder for literals in two parts is never called.
  'ZSTD_DECODER_INTERNAL_BUFFER=131072',
  ...['GREEDY', 'LAZY', 'LAZY2', 'BTLAZY2', 'BTOPT', 'BTULTRA'].map(name => `ZSTD_EXCLUDE_${name}_BLOCK_COMPRESSOR`),
]

/**
 * What a command prints, or nothing if it fails.
 * @param {Environment} env
 * @param {string[]} words
 */
function outputOf(env, ...[command, ...args]) {
  const { status, stdout } = spawnSync(command, args, { env, encoding: 'utf8', timeout: 120_000 })
  return status === 0 ? stdout.trim() : undefined
}

/**
 * Runs a command in the crate, and returns whether it succeeded. Its output goes to stderr.
 * @param {Environment} env
 * @param {string[]} words
 */
export function run(env, ...[command, ...args]) {
  return spawnSync(command, args, { env, cwd: crate, stdio: ['ignore', 2, 2] }).status === 0
}

/** @param {string[]} folders */
const withPath = (...folders) => ({ ...process.env, PATH: folders.join(delimiter) })

/** @param {string[]} args */
function installFromDebian(...args) {
  if (process.getuid?.() !== 0 || !existsSync('/etc/debian_version')) return
  console.error("Installing Debian's tools for WebAssembly")
  run(process.env, 'bash', '../scripts/wasm-toolchain.sh', ...args)
}

/** @param {Environment} env */
const isRecent = env => Number(outputOf(env, RUSTC, '--version')?.split('.')[1]) >= MIN_RUST_MINOR

/** The Rust on PATH, or else Debian's, which rustup's hides. */
function findRust() {
  const path = process.env.PATH ?? ''
  return [withPath(path), withPath('/usr/bin', path)].find(
    env => isRecent(env) && existsSync(outputOf(env, RUSTC, '--print=target-libdir', `--target=${TARGET}`) ?? ''),
  )
}

/** Most who have Rust lack its standard library for wasm32, which is one small download. */
function addTarget() {
  if (!findRust() && isRecent(process.env)) outputOf(process.env, 'rustup', 'target', 'add', TARGET)
}

function requireRust() {
  addTarget()
  if (!findRust()) installFromDebian()
  const env = findRust()
  if (env) return env
  throw new Error(
    `The WebAssembly modules need Rust 1.${MIN_RUST_MINOR} or later. Install it from https://rustup.rs, then run: ` +
      `rustup target add ${TARGET}\nOn Debian without rustup, run: sudo bash scripts/wasm-toolchain.sh`,
  )
}

const findClang = () =>
  process.env.CC_wasm32_unknown_unknown ??
  CLANGS.find(clang => outputOf(process.env, clang, '--print-targets')?.includes('wasm32'))

function requireClang() {
  if (!findClang()) installFromDebian('--clang-only')
  const clang = findClang()
  if (clang) return clang
  throw new Error(`The WebAssembly modules need a clang that targets wasm32, to compile zstd. Try: ${CLANG_REMEDY}`)
}

/** The environment in which cargo builds the crate for wasm32. */
export function rustEnvironment() {
  const rust = requireRust()
  /** @type {Environment} */
  const env = {
    CC_wasm32_unknown_unknown: requireClang(),
    ...rust,
    PATH: [join(tools, 'bin'), rust.PATH].join(delimiter),
    CFLAGS_wasm32_unknown_unknown: ['-O2 -msimd128 -mbulk-memory', ...ZSTD_MACROS].join(' -D'),
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: '-Ctarget-feature=+simd128',
  }
  // Debian's Rust comes without rust-lld.
  if (outputOf(env, 'wasm-ld-22', '--version')) env.CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER ??= 'wasm-ld-22'
  return env
}

/** What must be installed before the modules can be built, as phrases. */
export function missingTools() {
  addTarget()
  const missing = []
  if (!findRust())
    missing.push(`Rust 1.${MIN_RUST_MINOR} or later (https://rustup.rs, then: rustup target add ${TARGET})`)
  if (!findClang()) missing.push(`a clang that targets wasm32, to compile zstd (${CLANG_REMEDY})`)
  return missing
}

/**
 * Unoptimized, since these tools take far longer to compile than to run.
 * @param {Environment} env
 * @param {string} name
 * @param {string} version
 * @param {string} program
 */
function cargoInstall(env, name, version, program) {
  console.error(`Installing ${name} ${version} in .cache/tools`)
  const args = ['install', '--locked', name, '--version', version, '--bin', program]
  if (run({ ...env, CARGO_PROFILE_DEV_DEBUG: '0' }, 'cargo', ...args, '--quiet', '--debug', '--root', tools)) return
  throw new Error(`${program} is missing. Try: cargo ${args.join(' ')}`)
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [env, words] = [rustEnvironment(), process.argv.slice(2)]
  if (words[1] === 'fuzz' && !outputOf(env, 'cargo', 'fuzz', '--version')) {
    cargoInstall(env, 'cargo-fuzz', CARGO_FUZZ_VERSION, 'cargo-fuzz')
  }
  process.exitCode = run(env, ...words) ? 0 : 1
}
