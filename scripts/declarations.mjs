// The type declarations that the entry points reach.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { declarationEntries } from './entries.mjs'
import { root } from './stamps.mjs'

const RELATIVE_IMPORT = /((?:from |import ?\(?)['"])(\.[^'"]*)\.js(?=['"])/g
const INDENT = /(?<=^(?: {4})*) {4}/gm
const DOC_COMMENT = /^\t*\/\*\*.*?\*\/\n/gms
const { imports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const commonJsFolders = declarationEntries.filter(name => name.endsWith('.d.cts')).map(posix.dirname)

/**
 * @param {string} name
 * @param {string} text
 */
function forCommonJs(name, text) {
  // The default import of a CommonJS module is the module itself.
  if (declarationEntries.includes(name)) return text.replace(/^export default \w+;\n/m, '')
  // Outside an entry point's folder, the comments only repeat those of the main entry point.
  return commonJsFolders.some(folder => name.startsWith(folder)) ? text : text.replace(DOC_COMMENT, '')
}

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
 * CommonJS cannot import the declarations of an ES module, so all that a .d.cts reaches is a .d.cts too.
 * @param {string} folder What tsc emitted.
 */
function reachable(folder) {
  /** @type {Map<string, Uint8Array>} */
  const files = new Map()
  const names = new Set(declarationEntries)
  for (const name of names) {
    const [declaration, script] = name.endsWith('.d.cts') ? ['.d.cts', '.cjs'] : ['.d.ts', '.js']
    const emitted = readFileSync(join(folder, name.replace(declaration, '.d.ts')), 'utf8')
    const text = withPlainImports(name, emitted)
      .replace(INDENT, '\t')
      .replace(RELATIVE_IMPORT, (_, opening, path) => {
        names.add(posix.join(name, '..', path + declaration))
        return opening + path + script
      })
    files.set(name, Buffer.from(script === '.cjs' ? forCommonJs(name, text) : text))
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
