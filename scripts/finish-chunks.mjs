// A last pass over Node's scripts with esbuild, for two things that Rolldown has no setting for:
// - Node prints the line that threw, so lines must be short.
// - Rolldown keeps its helpers in a file of their own, which would cost every import a round of Node's loader.
import { build } from 'esbuild'
import { RUNTIME_MODULE_ID } from 'rolldown'

/** @typedef {import('rolldown').OutputChunk} Chunk */

const LINE_LIMIT = 200

/**
 * Copies the helpers that a script uses into it, and leaves every other import alone.
 * @param {Chunk | undefined} helpers
 * @returns {import('esbuild').Plugin}
 */
const inlineHelpers = helpers => ({
  name: 'inline-helpers',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path }) =>
      helpers && path === `./${helpers.fileName}`
        ? { path: 'node_modules/rolldown', namespace: 'helpers' }
        : { path, external: true },
    )
    onLoad({ filter: /./, namespace: 'helpers' }, () => ({ contents: helpers?.code }))
  },
})

/**
 * @param {string} target
 * @returns {import('rolldown').Plugin}
 */
export const finishChunks = target => ({
  name: 'finish-chunks',
  async generateBundle({ format }, files) {
    const chunks = Object.values(files).filter(file => file.type === 'chunk')
    const helpers = chunks.find(({ moduleIds }) => moduleIds.length === 1 && moduleIds[0] === RUNTIME_MODULE_ID)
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
        format: format === 'cjs' ? 'cjs' : 'esm',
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
