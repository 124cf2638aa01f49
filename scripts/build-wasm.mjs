// Builds the modules in wasm/pkg, unless their sources are as they were.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crate, run, rustEnvironment, TARGET } from './wasm-toolchain.mjs'

/** The cargo feature of each module. */
const MODULES = { marquetry: 'decode', encode: 'encode', query: 'query', inflate: 'inflate', brotli: 'compress-brotli' }
/** Every page that reads rows downloads it. Its hot loops are unrolled and vectorized in the source. */
const BUILT_FOR_SIZE = 'marquetry'

/** Functions that become traps, so that their code, and all that only they call, is left out. */
const NEVER_RETURN = [
  // Rust's functions that word a panic and then trap. A module could not show the words.
  /^(core|std)\S*::(panicking::|slice::index::slice_index_fail|option::(unwrap|expect)_failed)/,
  /^<?core\S*::fmt::| as core\S*::fmt::(Debug|Display|Write)>|^std\S*::alloc::(rust_oom|default_alloc_error_hook)/,
  // zstd splits the literals of a block only if ZSTD_DECODER_INTERNAL_BUFFER is too small for them.
  /^ZSTD_\w+SplitLitBuffer/,
  // A page is compressed from one buffer by one call, with no dictionary and no parameter but the level.
  /^ZSTD_compressBlock_\w+_(extDict|dictMatchState)|^ZSTD_compressSuperBlock/,
  // Only for the Brotli parameter `log_meta_block`, which is off.
  /^brotli\S*::LogMetaBlock\b/,
]

function hashSources() {
  const code = readdirSync(join(crate, 'src'), { recursive: true, encoding: 'utf8' })
    .filter(path => path.endsWith('.rs'))
    .map(path => `src/${path.replaceAll('\\', '/')}`)
  const paths = [
    'Cargo.toml',
    'Cargo.lock',
    'module/Cargo.toml',
    'module/lib.rs',
    '../scripts/build-wasm.mjs',
    '../scripts/wasm-toolchain.mjs',
    ...code.sort(),
  ]
  return paths.reduce((hash, path) => hash.update(readFileSync(join(crate, path))), createHash('sha256')).digest('hex')
}

/** A sentence or a path, less its ends, where a byte that looks like text may be part of something else. */
const MESSAGE = /(?<=[ -~]{3})(?=[ -~]*[a-z]{4}[ /][a-z]{2})[ -~]{8,}(?=[ -~]{2})/g

/**
 * Overwrites the words of panics with zeros, which cost a download nothing. Only for a module that has no other text.
 * @param {Buffer} bytes
 * @param {ArrayBuffer} firstSegment The data, which starts with it, is the last section.
 */
function eraseMessages(bytes, firstSegment) {
  const start = bytes.lastIndexOf(new Uint8Array(firstSegment))
  for (const { 0: text, index } of bytes.toString('latin1', start).matchAll(MESSAGE)) {
    bytes.fill(0, start + index, start + index + text.length)
  }
}

/**
 * The linker and zstd-sys add exports that nothing calls. Without them a module has no imports, and far less code.
 * @param {Uint8Array} bytes
 * @param {boolean} isForSize
 */
async function shrink(bytes, isForSize) {
  const { default: binaryen } = await import('binaryen')
  const module = binaryen.readBinary(bytes)
  const names = Array.from(
    { length: module.getNumExports() },
    (_, i) => binaryen.getExportInfo(module.getExportByIndex(i)).name,
  )
  for (const name of names) if (/^(__|rust_zstd_)/.test(name)) module.removeExport(name)
  for (let i = 0; i < module.getNumFunctions(); i++) {
    const func = module.getFunctionByIndex(i)
    const { name } = binaryen.getFunctionInfo(func)
    // @ts-expect-error The declarations put `Function` on the module.
    if (NEVER_RETURN.some(pattern => pattern.test(name))) binaryen.Function.setBody(func, module.unreachable())
  }
  // The lowest addresses are the far end of the stack.
  binaryen.setLowMemoryUnused(true)
  module.optimize()
  if (isForSize) {
    module.runPasses(['flatten', 'rereloop'])
    module.optimize()
    module.optimize()
  }
  module.runPasses(['strip-producers', 'strip-target-features'])
  const result = Buffer.from(module.emitBinary())
  // @ts-expect-error The declarations lack `getDataSegmentInfo`.
  if (isForSize) eraseMessages(result, module.getDataSegmentInfo(module.getDataSegmentByIndex(0)).data)
  return result
}

/** @param {boolean} isForSize */
function environment(isForSize) {
  const env = rustEnvironment()
  // Leaves out the file and line of each panic. The flag is unstable, which the variable allows.
  env.CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS += ' -Zlocation-detail=none'
  env.RUSTC_BOOTSTRAP = '1'
  if (isForSize) {
    env.CARGO_PROFILE_RELEASE_OPT_LEVEL = 's'
    env.CFLAGS_wasm32_unknown_unknown += ' -Os'
  }
  return env
}

export async function buildWasm() {
  const hash = hashSources()
  for (const [name, feature] of Object.entries(MODULES)) {
    const product = join(crate, `pkg/${name}.wasm`)
    const stamp = `${product}.stamp`
    if (existsSync(product) && existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) continue

    const isForSize = name === BUILT_FOR_SIZE
    const env = environment(isForSize)
    console.error(`Compiling ${name}.wasm`)
    const args = [
      '--quiet',
      '--locked',
      '--release',
      `--target=${TARGET}`,
      '--target-dir=target',
      '--package=marquetry-module',
    ]
    // NEVER_RETURN lists functions by their plain names.
    if (!run(env, 'cargo', 'rustc', ...args, `--features=marquetry-wasm/${feature}`, '--', '-Clink-arg=--demangle')) {
      throw new Error(`cargo could not build ${name}.wasm; npm shows its output with --foreground-scripts.`)
    }
    mkdirSync(join(crate, 'pkg'), { recursive: true })
    writeFileSync(
      product,
      await shrink(readFileSync(join(crate, `target/${TARGET}/release/marquetry_module.wasm`)), isForSize),
    )
    writeFileSync(stamp, hash)
  }
}
