// The package as an install from git builds it on a machine without Rust.
import { cpSync, symlinkSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { inRepository } from '../browser/site.js'
import { outputOf, serveFolder } from './browsers.js'
import { Project, recipe } from './project.js'

const SOURCES = ['ts', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.types.json']
const BUILD = `await (await import('./scripts/without-wasm.mjs')).tryBuildWasm()
  await (await import('./scripts/build-js.mjs')).buildJs()`

const REPORT = `import { backends, encodeParquet, readRows } from 'marquetry'
export async function roundTrip() {
  const bytes = await encodeParquet([{ city: 'Oslo' }], { codec: 'gzip' })
  const refusal = await readRows(bytes, { backend: 'wasm' }).catch(error => error.message)
  return JSON.stringify([await readRows(bytes, { orderBy: ['city'] }), (await backends())[1].reason, refusal])
}`
const SAYS_WHAT_IS_MISSING = expect.stringMatching(/without its WebAssembly\. It needs Rust .* install marquetry again/)
const EXPECTED = [[{ city: 'Oslo' }], SAYS_WHAT_IS_MISSING, SAYS_WHAT_IS_MISSING]
let project

beforeAll(async () => {
  project = new Project({ ...recipe('webpack').files, ...recipe('Bun').files, 'round-trip.js': REPORT })
  project.write({ 'package.json': '{ "type": "module" }', 'clone/build.mjs': BUILD })
  for (const path of SOURCES) cpSync(inRepository(path), project.path(`clone/${path}`), { recursive: true })
  symlinkSync(inRepository('node_modules'), project.path('clone/node_modules'))
  await project.run('RUSTC=no-such-rustc node clone/build.mjs')
  await project.run('rm -r node_modules/marquetry/dist && mv clone/dist node_modules/marquetry')
})

test('Node says what is missing', async () => {
  expect(JSON.parse(await project.run('node main.js'))).toEqual(EXPECTED)
})

test('a page builds, asks for no absent file, and says what is missing', async () => {
  await project.run('npx webpack --mode development')
  expect(JSON.parse(await outputOf((await serveFolder(project.path('dist'))).page))).toEqual(EXPECTED)
})
