// The scripts of dist/node.

import { join } from 'node:path'
import { bundle, wholeChunks } from './bundle.mjs'
import { entryPoints } from './entries.mjs'
import { finishChunks } from './finish-chunks.mjs'
import { root } from './stamps.mjs'

const ENTRY = 'ts/index.ts'
const TARGET = 'node20'

const CHUNKS = {
  // With the parts that a plain read loads by `import()`, which then costs nothing.
  core: [ENTRY, 'ts/query/api.ts', 'ts/format/traits.ts', 'ts/backend/wasm/node.ts'],
  reference: ['ts/reference/backend.ts'],
}

/** An import of one of these evaluates all its exports, and so loads streams and more that a read never uses. */
const COSTLY_TO_IMPORT = ['node:fs', 'node:os', 'node:url', 'node:util']
const REQUIRED = '\0required:'

/**
 * Resolves each of those to a module that gets it by `require`.
 * @type {import('rolldown').Plugin}
 */
const requireBuiltins = {
  name: 'require-builtins',
  resolveId: (id, _, { kind }) => (kind === 'import-statement' && COSTLY_TO_IMPORT.includes(id) ? REQUIRED + id : null),
  load: id => (id.startsWith(REQUIRED) ? `module.exports = require('${id.slice(REQUIRED.length)}')` : null),
}

/**
 * CommonJS reaches the library by `import()`, so that a process has one copy of it.
 * @type {import('rolldown').Plugin}
 */
const importMainEntry = {
  name: 'import-main-entry',
  resolveId(id, importer, { kind }) {
    if (!importer || join(importer, '..', id) !== join(root, 'ts/index.js')) return null
    if (kind === 'dynamic-import') return { id: './index.js', external: 'absolute' }
    return this.error('An entry point for CommonJS can load the main one only by import().')
  },
}

export async function bundleForNode() {
  /** @type {import('rolldown').InputOptions} */
  const common = { platform: 'node', transform: { target: TARGET }, resolve: { mainFields: ['module', 'main'] } }
  // Functions and classes keep their names, for stack traces.
  const keepNames = { function: true, class: true }
  const minify = { mangle: { keepNames }, compress: { keepNames, target: TARGET } }
  const output = { dir: 'dist/node', minify, plugins: [finishChunks(TARGET)] }
  const modules = await bundle(
    { ...common, input: { ...entryPoints('dist/node'), cli: 'ts/cli/main.ts' }, plugins: [requireBuiltins] },
    { ...output, codeSplitting: wholeChunks(CHUNKS), minifyInternalExports: true },
  )
  const commonJs = await bundle(
    { ...common, input: entryPoints('dist/node', '.cjs'), plugins: [importMainEntry] },
    { ...output, format: 'cjs', entryFileNames: '[name].cjs', exports: 'named', codeSplitting: false },
  )
  const worker = await bundle(
    { ...common, input: 'ts/backend/wasm/worker-node.ts' },
    { dir: 'dist/node', file: undefined, entryFileNames: 'worker.cjs', format: 'cjs', minify: true, sourcemap: false },
  )
  return new Map([...modules, ...commonJs, ...worker])
}
