// Builds the modules in wasm/pkg, unless their sources are as they were.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crate, requireWasmPack, run, rustEnvironment } from './wasm-toolchain.mjs'

/** The cargo feature of each module. */
const MODULES = { marquetry: 'decode', encode: 'encode', query: 'query', inflate: 'inflate', brotli: 'compress-brotli' }
/** Rust's functions that word a panic and then trap. */
const PANICS = /^core\S*::(panicking::|slice::index::slice_index_fail|option::(unwrap|expect)_failed)/

function hashSources() {
  const code = readdirSync(join(crate, 'src'), { recursive: true, encoding: 'utf8' })
    .filter(path => path.endsWith('.rs'))
    .map(path => `src/${path}`)
  const paths = [
    'Cargo.toml',
    'Cargo.lock',
    '../scripts/build-wasm.mjs',
    '../scripts/wasm-toolchain.mjs',
    ...code.sort(),
  ]
  return paths.reduce((hash, path) => hash.update(readFileSync(join(crate, path))), createHash('sha256')).digest('hex')
}

/**
 * wasm-bindgen and zstd-sys add exports that nothing calls. Without them a module has no imports, and far less code.
 * Nor can it show a panic's message, so it traps at once.
 * @param {Uint8Array} bytes
 */
async function shrink(bytes) {
  const { default: binaryen } = await import('binaryen')
  const module = binaryen.readBinary(bytes)
  const names = Array.from(
    { length: module.getNumExports() },
    (_, i) => binaryen.getExportInfo(module.getExportByIndex(i)).name,
  )
  for (const name of names) if (/^(__|rust_zstd_)/.test(name)) module.removeExport(name)
  for (let i = 0; i < module.getNumFunctions(); i++) {
    const func = module.getFunctionByIndex(i)
    // @ts-expect-error The declarations put `Function` on the module.
    if (PANICS.test(binaryen.getFunctionInfo(func).name)) binaryen.Function.setBody(func, module.unreachable())
  }
  module.optimize()
  module.runPasses(['strip-producers', 'strip-target-features'])
  return module.emitBinary()
}

export async function buildWasm() {
  const hash = hashSources()
  for (const [name, feature] of Object.entries(MODULES)) {
    const product = join(crate, `pkg/${name}.wasm`)
    const stamp = `${product}.stamp`
    if (existsSync(product) && existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) continue

    const env = rustEnvironment()
    requireWasmPack(env)
    console.error(`Compiling ${name}.wasm`)
    const packArgs = ['--mode=no-install', '--target=web', '--no-pack', '--out-dir=target/pack', `--out-name=${name}`]
    const cargoArgs = ['--locked', '--no-default-features', `--features=${feature}`]
    if (!run(env, 'wasm-pack', '--quiet', 'build', ...packArgs, '.', '--', ...cargoArgs)) {
      throw new Error(`wasm-pack could not build ${name}.wasm.`)
    }
    // The generated JavaScript stays behind: ts/backend/wasm calls the exports itself.
    mkdirSync(join(crate, 'pkg'), { recursive: true })
    writeFileSync(product, await shrink(readFileSync(join(crate, `target/pack/${name}_bg.wasm`))))
    writeFileSync(stamp, hash)
  }
}
