// A last pass over Node's scripts with esbuild, for three things that Rolldown has no setting for:
// - Node prints the line that threw, so lines must be short.
// - Rolldown keeps its helpers in a file of their own, which would cost every import a round of Node's loader.
// - Jest's jsdom environment hides web APIs that Node has, so their names must lead to Node's own.
import { build } from 'esbuild'
import { holdsOnlyHelpers } from './common-js.mjs'

/** @typedef {import('rolldown').OutputChunk} Chunk */

const LINE_LIMIT = 200

const HIDDEN_BY_JSDOM = ['TextDecoder', 'TextEncoder', 'TransformStream', 'WritableStream', 'crypto', 'structuredClone']
const NODE_GLOBAL = 'node-global'
const NODE_GLOBAL_CODE = `export const nodeGlobal = /* @__PURE__ */ (() =>
  'structuredClone' in globalThis && 'TextDecoder' in globalThis ? globalThis : require('node:vm').runInThisContext('globalThis'))()`

/**
 * Copies the helpers that a script uses into it, and leaves every other import alone.
 * @param {Chunk | undefined} helpers
 * @returns {import('esbuild').Plugin}
 */
const inlineHelpers = helpers => ({
  name: 'inline-helpers',
  setup({ onResolve, onLoad }) {
    const codes = new Map([[NODE_GLOBAL, NODE_GLOBAL_CODE]])
    if (helpers) codes.set(`./${helpers.fileName}`, helpers.code)
    onResolve({ filter: /./ }, ({ path }) =>
      codes.has(path)
        ? { path: `node_modules/${path}`, namespace: 'helpers', pluginData: codes.get(path) }
        : { path, external: true },
    )
    onLoad({ filter: /./, namespace: 'helpers' }, ({ pluginData }) => ({ contents: pluginData }))
  },
})

/**
 * @param {string} target
 * @returns {import('rolldown').Plugin}
 */
export const finishChunks = target => ({
  name: 'finish-chunks',
  async generateBundle(_, files) {
    const chunks = Object.values(files).filter(file => file.type === 'chunk')
    const helpers = chunks.find(holdsOnlyHelpers)
    for (const chunk of chunks) {
      const mapName = `${chunk.fileName}.map`
      delete files[mapName]
      if (chunk === helpers) {
        delete files[chunk.fileName]
        continue
      }
      const { outputFiles } = await build({
        stdin: { contents: chunk.map ? `${chunk.code}\n//# sourceMappingURL=${chunk.map.toUrl()}` : chunk.code },
        outfile: chunk.fileName,
        format: 'cjs',
        banner: { js: "'use strict';" },
        define: Object.fromEntries(HIDDEN_BY_JSDOM.map(name => [name, `nodeGlobal.${name}`])),
        inject: [NODE_GLOBAL],
        platform: 'node',
        target,
        bundle: true,
        minifyWhitespace: true,
        minifySyntax: true,
        lineLimit: LINE_LIMIT,
        sourcemap: !!chunk.map,
        write: false,
        plugins: [inlineHelpers(helpers)],
      })
      for (const { path, text } of outputFiles) {
        if (path.endsWith('.map')) this.emitFile({ type: 'asset', fileName: mapName, source: text })
        else chunk.code = text
      }
    }
  },
})
