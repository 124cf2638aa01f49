// One run of the bundler, with the settings that all the builds share.
import { realpathSync } from 'node:fs'
import { join, sep } from 'node:path'
import { rolldown } from 'rolldown'
import { byLine } from './source-maps.mjs'
import { root } from './stamps.mjs'

/** @typedef {Map<string, Uint8Array>} Files By name. */

/** @type {Set<string>} Every source file that has code in a bundle. */
export const bundled = new Set()

/**
 * @param {import('rolldown').InputOptions} input
 * @param {import('rolldown').OutputOptions} output
 * @returns {Promise<Files>}
 */
export async function bundle(input, output) {
  const build = await rolldown({
    cwd: root,
    // A warning, such as one about an import that leads nowhere, fails the build.
    onLog: (level, log, report) => report(level === 'warn' ? 'error' : level, log),
    // Some `import()` calls stay within a chunk on purpose.
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    ...input,
  })
  const results = await build.generate({ sourcemap: true, comments: false, ...output }).finally(() => build.close())
  /** @type {Files} */
  const files = new Map()
  for (const chunk of results.output) {
    if (chunk.type === 'asset') {
      const text = Buffer.from(chunk.source).toString()
      files.set(chunk.fileName, Buffer.from(chunk.fileName.endsWith('.map') ? byLine(text) : text))
      continue
    }
    files.set(chunk.fileName, Buffer.from(chunk.code))
    for (const [id, { renderedLength }] of Object.entries(chunk.modules)) {
      if (renderedLength > 0 && id.startsWith(root)) bundled.add(id.slice(root.length).replaceAll(sep, '/'))
    }
  }
  return files
}

/**
 * Left alone, the bundler makes a chunk for each set of entry points that share code. Small chunks compress badly, and
 * each costs a request or a round of Node's loader. So a group's files, with all that they import and no earlier group
 * does, are one chunk.
 * @param {Record<string, string[]>} groups Paths from the repository's root, by the name of the chunk.
 * @returns {import('rolldown').CodeSplittingOptions}
 */
export function wholeChunks(groups) {
  return {
    groups: Object.entries(groups).map(([name, paths]) => {
      // Throws for a file that has moved, which would otherwise only make a chunk fall apart.
      const ids = paths.map(path => realpathSync(join(root, path)))
      return { name, test: id => ids.includes(id) }
    }),
  }
}
