// Holds ts/ to the table of folders in docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs'
import { posix, sep } from 'node:path'
import { expect, test } from 'vitest'

const root = new URL('..', import.meta.url)
const read = path => readFileSync(new URL(path, root), 'utf8')

const rows = [...read('docs/architecture.md').matchAll(/^\| `(ts\/[^`]+)`( \(lazy\))?/gm)]
const order = rows.map(([, layer]) => layer)
const lazyLayers = rows.filter(([, , mark]) => mark).map(([, layer]) => layer)

const files = readdirSync(new URL('ts', root), { recursive: true })
  .filter(name => name.endsWith('.ts'))
  .map(name => `ts/${name.replaceAll(sep, '/')}`)

const layerOf = file => (order.includes(file) ? file : (/^ts\/[^/]+(?=\/)/.exec(file)?.[0] ?? 'ts/*.ts'))

const IMPORT = /(?:^(?:import|export)( type)?(?:[^'=(]*? from)? |\bimport(\())'(\.[^']+|#platform)'/gm

function importsOf(from) {
  return [...read(from).matchAll(IMPORT)].flatMap(([, type, call, name]) => {
    const targets =
      name === '#platform'
        ? ['ts/platform/node.ts', 'ts/platform/browser.ts']
        : [posix.join(from, '..', name.replace(/\.js$/, '.ts'))]
    return targets.map(to => ({ from, to, loadsAtOnce: !type && !call }))
  })
}

const imports = files.flatMap(importsOf)

test('the table has every folder once', () => {
  expect(order.toSorted()).toEqual([...new Set(files.map(layerOf))].sort())
})

test('imports point down the table, or to a lazy folder without loading it', () => {
  const upward = imports.filter(({ from, to }) => order.indexOf(layerOf(to)) < order.indexOf(layerOf(from)))
  expect(upward.filter(({ to, loadsAtOnce }) => loadsAtOnce || !lazyLayers.includes(layerOf(to)))).toEqual([])
  expect([...new Set(upward.map(({ to }) => layerOf(to)))].sort()).toEqual(lazyLayers.toSorted())
})

test('no files import values in a cycle', () => {
  const seen = new Set()
  const cycles = []
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '))
    if (seen.has(file)) return
    seen.add(file)
    for (const { from, to, loadsAtOnce } of imports) if (from === file && loadsAtOnce) visit(to, [...trail, file])
  }
  for (const file of files) visit(file, [])
  expect(cycles).toEqual([])
})
