// Holds ts/ to the table of folders in docs/contributing/architecture.md. Every import counts, also of a type or by `import()`.
import { readdirSync, readFileSync } from 'node:fs'
import { posix, sep } from 'node:path'
import { expect, test } from 'vitest'

const MAX_FILES_IN_FOLDER = 24
/** A back end's interface names the jobs that it takes, and those share their parts. */

const root = new URL('..', import.meta.url)
const read = path => readFileSync(new URL(path, root), 'utf8')

const order = [...read('docs/contributing/architecture.md').matchAll(/^\| `(ts\/[\w.]+)` /gm)].map(([, layer]) => layer)
const layerOf = file => file.split('/', 2).join('/')
const depthOf = file => order.indexOf(layerOf(file))

const files = readdirSync(new URL('ts', root), { recursive: true })
  .filter(name => name.endsWith('.ts'))
  .map(name => `ts/${name.replaceAll(sep, '/')}`)

const byRuntime = JSON.parse(read('package.json')).imports
const IMPORT = /\b(?:from |import |import\(\s*)'([.#][^']+)'/g

/** A name such as `#platform` stands for the file of each runtime. */
function importsIn(source, from) {
  return [...source.matchAll(IMPORT)].flatMap(([, name]) =>
    name.startsWith('#')
      ? Object.values(byRuntime[name]).map(posix.normalize)
      : posix.join(from, '..', name.replace(/\.js$/, '.ts')),
  )
}

const graph = new Map(files.map(file => [file, importsIn(read(file), file)]))

const importsWhere = isWrong =>
  [...graph].flatMap(([from, targets]) => targets.filter(to => isWrong(from, to)).map(to => `${from} > ${to}`))

function circlesOf(edges) {
  const seen = new Set()
  const circles = []
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file])
    if (seen.has(file)) return
    seen.add(file)
    for (const to of edges.get(file)) visit(to, [...trail, file])
  }
  for (const file of edges.keys()) visit(file, [])
  return circles
}

test.each([
  "import { a } from './a.js'",
  "import type {\n  A,\n} from './a.js'",
  "export type { A } from './a.js'",
  "export * from './a.js'",
  "import './a.js'",
  "const load = () => import(\n  './a.js'\n)",
  "type A = typeof import('./a.js')",
])('%j is seen as an import', source => {
  expect(importsIn(source, 'ts/io/b.ts')).toEqual(['ts/io/a.ts'])
})

test('a circle is found', () => {
  expect(circlesOf(new Map(Object.entries({ a: ['b'], b: ['c'], c: ['b'] })))).toEqual([['b', 'c', 'b']])
})

test('the table has every folder once, and index.ts as the only file beside them', () => {
  expect(order.toSorted()).toEqual([...new Set(files.map(layerOf))].sort())
  expect(order.filter(layer => layer.endsWith('.ts'))).toEqual(['ts/index.ts'])
})

test('imports point down the table', () => {
  expect(importsWhere((from, to) => depthOf(to) < depthOf(from))).toEqual([])
})

test('no files import each other in a circle', () => {
  expect(circlesOf(graph)).toEqual([])
})

test('only the choice of a back end reaches the reference kernels', () => {
  const isAllowed = file => ['ts/reference', 'ts/platform'].includes(layerOf(file))
  expect(importsWhere((from, to) => layerOf(to) === 'ts/reference' && !isAllowed(from))).toEqual([])
})

test(`no folder has more than ${MAX_FILES_IN_FOLDER} files of its own`, () => {
  const folders = files.map(posix.dirname)
  const countOf = folder => folders.filter(other => other === folder).length
  expect([...new Set(folders)].filter(folder => countOf(folder) > MAX_FILES_IN_FOLDER)).toEqual([])
})
