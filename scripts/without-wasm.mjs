// A package that was built without its WebAssembly says why. npm hides what a script prints, so the reason is kept.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { buildWasm } from './build-wasm.mjs'
import { MODULE_NAMES } from './packed.mjs'
import { root } from './stamps.mjs'
import { missingTools } from './wasm-toolchain.mjs'

const FAILURE = join(root, 'wasm/pkg/failure.txt')
const LOADER = join(root, 'ts/platform/browser-modules.ts')

/** Builds the modules with the tools at hand, and never fails. */
export async function tryBuildWasm() {
  rmSync(FAILURE, { force: true })
  try {
    const missing = missingTools()
    if (missing.length > 0) throw new Error(`It needs ${missing.join(', and ')}.`)
    await buildWasm()
  } catch (error) {
    const reason = `${/** @type {Error} */ (error).message} Mend that, then install marquetry again.`
    console.error(`The WebAssembly was not built. ${reason}`)
    mkdirSync(dirname(FAILURE), { recursive: true })
    writeFileSync(FAILURE, reason)
  }
}

/** Undefined if every module is built. */
function whyAbsent() {
  if (MODULE_NAMES.every(name => existsSync(join(root, `wasm/pkg/${name}.wasm`)))) return undefined
  const reason = existsSync(FAILURE) ? readFileSync(FAILURE, 'utf8') : '`npm run build` makes it.'
  return `marquetry was built without its WebAssembly. ${reason}`
}

/**
 * Without the modules, each function that would look for one throws the reason, so that a page requests nothing and no
 * bundler meets the URL of an absent file. Node reads the reason from a file in their place.
 * @type {import('rolldown').Plugin}
 */
export const explainAbsentWasm = {
  name: 'explain-absent-wasm',
  load(id) {
    const reason = id === LOADER && whyAbsent()
    if (!reason) return null
    const names = readFileSync(id, 'utf8').match(/(?<=^export (?:const|function|async function) )\w+/gm) ?? []
    const exported = names.map(name => `refuse as ${name}`)
    return `function refuse() { throw new Error(${JSON.stringify(reason)}) }\nexport { ${exported} }`
  },
  generateBundle() {
    const source = whyAbsent()
    if (source) this.emitFile({ type: 'asset', fileName: 'no-wasm.txt', source })
  },
}
