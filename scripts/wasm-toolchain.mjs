// Finds or installs the tools that build wasm/. As a command, it runs its arguments with those tools.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @typedef {NodeJS.ProcessEnv} Environment */

export const crate = fileURLToPath(new URL('../wasm', import.meta.url))
const tools = join(crate, '../.cache/tools')

const TARGET = 'wasm32-unknown-unknown'
const MIN_RUST_MINOR = 88
const WASM_PACK_VERSION = '0.14.0'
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

/** The Rust on PATH, or else Debian's, which rustup's hides. */
function findRust() {
  const path = process.env.PATH ?? ''
  return [withPath(path), withPath('/usr/bin', path)].find(env => {
    const minor = Number(outputOf(env, 'rustc', '--version')?.split('.')[1])
    return (
      minor >= MIN_RUST_MINOR && existsSync(outputOf(env, 'rustc', '--print=target-libdir', `--target=${TARGET}`) ?? '')
    )
  })
}

function requireRust() {
  if (!findRust()) outputOf(process.env, 'rustup', 'target', 'add', TARGET)
  if (!findRust()) installFromDebian()
  const env = findRust()
  if (env) return env
  throw new Error(
    `The WebAssembly modules need Rust 1.${MIN_RUST_MINOR} or later. Install it from https://rustup.rs, then run: ` +
      `rustup target add ${TARGET}\nOn Debian without rustup, run: sudo bash scripts/wasm-toolchain.sh`,
  )
}

const findClang = () => CLANGS.find(clang => outputOf(process.env, clang, '--print-targets')?.includes('wasm32'))

function requireClang() {
  if (!findClang()) installFromDebian('--clang-only')
  const clang = findClang()
  if (clang) return clang
  const remedy = process.platform === 'darwin' ? 'brew install llvm' : 'apt install clang llvm'
  throw new Error(`The WebAssembly modules need a clang that targets wasm32, to compile zstd. Try: ${remedy}`)
}

/** The environment in which cargo builds the crate for wasm32. */
export function rustEnvironment() {
  const rust = requireRust()
  /** @type {Environment} */
  const env = {
    CC_wasm32_unknown_unknown: process.env.CC_wasm32_unknown_unknown ?? requireClang(),
    ...rust,
    PATH: [join(tools, 'bin'), rust.PATH, join(tools, 'conda/bin')].join(delimiter),
    CFLAGS_wasm32_unknown_unknown: ['-O2 -msimd128 -mbulk-memory', ...ZSTD_MACROS].join(' -D'),
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: '-Ctarget-feature=+simd128',
  }
  // Debian's Rust comes without rust-lld.
  if (outputOf(env, 'wasm-ld-22', '--version')) env.CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER ??= 'wasm-ld-22'
  return env
}

/** Whether the modules can be built without installing a tool. */
export function hasWasmTools() {
  if (!findRust() || !findClang()) return false
  const env = rustEnvironment()
  return ['wasm-pack', 'wasm-bindgen'].every(tool => outputOf(env, tool, '--version'))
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

/**
 * Provides wasm-pack, and the one version of wasm-bindgen that suits Cargo.lock.
 * @param {Environment} env
 */
export function requireWasmPack(env) {
  const hasWasmPack = () => outputOf(env, 'wasm-pack', '--version')
  if (!hasWasmPack()) {
    const prefix = join(tools, 'conda')
    outputOf(env, 'micromamba', 'create', '-y', '-p', prefix, '-c', 'conda-forge', `wasm-pack=${WASM_PACK_VERSION}`)
  }
  if (!hasWasmPack()) cargoInstall(env, 'wasm-pack', WASM_PACK_VERSION, 'wasm-pack')

  const lock = readFileSync(join(crate, 'Cargo.lock'), 'utf8')
  const [, version] = lock.match(/name = "wasm-bindgen"\s+version = "(.+)"/) ?? []
  if (outputOf(env, 'wasm-bindgen', '--version')?.split(' ')[1] !== version) {
    cargoInstall(env, 'wasm-bindgen-cli', version, 'wasm-bindgen')
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [env, words] = [rustEnvironment(), process.argv.slice(2)]
  if (words[1] === 'fuzz' && !outputOf(env, 'cargo', 'fuzz', '--version')) {
    cargoInstall(env, 'cargo-fuzz', CARGO_FUZZ_VERSION, 'cargo-fuzz')
  }
  process.exitCode = run(env, ...words) ? 0 : 1
}
