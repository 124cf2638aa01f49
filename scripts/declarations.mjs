// The type declarations that the entry points reach.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { entryModules } from './entries.mjs'
import { root } from './stamps.mjs'

const RELATIVE_IMPORT = /((?:from |import ?\(?)['"])(\.[^'"]*)\.js(?=['"])/g
const INDENT = /(?<=^(?: {4})*) {4}/gm
const DEFAULT_EXPORT = /^export default \w+;\n/m
const { imports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/**
 * A name such as `#upkeep` leads to source files, which the package lacks. Its types are those of its default file.
 * @param {string} name
 * @param {string} text
 */
function withPlainImports(name, text) {
  return text.replace(/(?<=from ')#\w+/g, alias => {
    const target = posix.relative(posix.dirname(`ts/${name}`), imports[alias].default)
    return `./${target.replace(/\.ts$/, '.js')}`
  })
}

/**
 * CommonJS cannot import the declarations of an ES module, but the reverse works. So each file is a .d.cts, and an entry
 * point also has a .d.ts that passes its names on.
 * @param {string} folder What tsc emitted.
 */
function reachable(folder) {
  /** @type {Map<string, Uint8Array>} */
  const files = new Map()
  const names = new Set(entryModules)
  for (const name of names) {
    let text = withPlainImports(name, readFileSync(join(folder, `${name}.d.ts`), 'utf8'))
      .replace(INDENT, '\t')
      .replace(RELATIVE_IMPORT, (_, opening, path) => {
        names.add(posix.join(name, '..', path))
        return `${opening}${path}.cjs`
      })
    if (entryModules.includes(name)) {
      const from = `from './${posix.basename(name)}.cjs';\n`
      const asDefault = DEFAULT_EXPORT.test(text) ? `import * as names ${from}export default names;\n` : ''
      files.set(`${name}.d.ts`, Buffer.from(`export * ${from}${asDefault}`))
      // The default import of a CommonJS module is the module itself.
      text = text.replace(DEFAULT_EXPORT, '')
    }
    files.set(`${name}.d.cts`, Buffer.from(text))
  }
  return files
}

export function declarations() {
  const folder = mkdtempSync(join(tmpdir(), 'marquetry-types-'))
  try {
    const args = ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json', '--outDir', folder]
    execFileSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] })
    return reachable(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
