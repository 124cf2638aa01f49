// The scripts of dist/node.

import { bundle, wholeChunks } from './bundle.mjs'
import { asCommonJs } from './common-js.mjs'
import { entryPoints } from './entries.mjs'
import { finishChunks } from './finish-chunks.mjs'

const ENTRY = 'ts/index.ts'
const TARGET = 'node20'

const CHUNKS = {
  // With the parts that a plain read loads by `import()`, which then costs nothing.
  core: [ENTRY, 'ts/query/api.ts', 'ts/plan/projection.ts', 'ts/format/traits.ts', 'ts/backend/wasm/node.ts'],
  // What several of the chunks below need, so that none of them loads another for it.
  ordering: ['ts/format/order.ts', 'ts/format/numbers.ts', 'ts/format/xxhash.ts', 'ts/table/parse.ts'],
  reference: ['ts/reference/backend.ts'],
  filter: ['ts/read/filter/filtering.ts'],
  // What writes and datasets have in common.
  input: [
    'ts/write/input/columns.ts',
    'ts/write/input/retype.ts',
    'ts/write/options.ts',
    'ts/table/gather.ts',
    'ts/table/truncate.ts',
    'ts/io/file-sink.ts',
  ],
  datasets: ['ts/dataset/dataset.ts', 'ts/dataset/list/node-folders.ts'],
}

export async function bundleForNode() {
  /** @type {import('rolldown').InputOptions} */
  const common = { platform: 'node', transform: { target: TARGET }, resolve: { mainFields: ['module', 'main'] } }
  // Functions and classes keep their names, for stack traces.
  const keepNames = { function: true, class: true }
  const library = await bundle(
    { ...common, input: { ...entryPoints('dist/node'), cli: 'ts/cli/main.ts' } },
    {
      dir: 'dist/node',
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      codeSplitting: wholeChunks(CHUNKS),
      minify: { mangle: { keepNames }, compress: { keepNames, target: TARGET } },
      minifyInternalExports: true,
      plugins: [asCommonJs, finishChunks(TARGET)],
    },
  )
  const worker = await bundle(
    { ...common, input: 'ts/backend/wasm/worker-node.ts' },
    { dir: 'dist/node', entryFileNames: 'worker.cjs', format: 'cjs', minify: true, sourcemap: false },
  )
  return new Map([...library, ...worker])
}
