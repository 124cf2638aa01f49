// The packed tarball in a new project, with no configuration for it in any bundler.
import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { nodeFileTrace } from '@vercel/nft'
import * as esbuild from 'esbuild'
import * as vite from 'vite'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import webpack from 'webpack'
import { inRepository, serveSite } from '../browser/site.js'
import { launchChromium } from '../support/chromium.js'
import { copyTo } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { serveFile } from '../support/http-server.js'

const ROWS = 200_000
const inScratch = scratchFolder()
const inProject = (path = '') => join(inScratch('project'), path)
const html = (script, head = '') => `<!doctype html>${head}<script type="module" src="${script}"></script>`
let browser, data

const app = url => `import { openParquet } from 'marquetry'
globalThis.outcome = openParquet('${url}').then(async file => {
  const table = await file.read()
  return { backend: file.backend, last: table.column('i').get(table.numRows - 1), arrow: (await table.toArrowIPC()).length > 0 }
})`

beforeAll(async () => {
  const select = `SELECT i::INTEGER AS i FROM range(${ROWS}) t(i)`
  data = await serveFile(readFileSync(await copyTo(inScratch('data'), select, 'COMPRESSION gzip')), { cors: true })
  const installed = inProject('node_modules/marquetry')
  mkdirSync(installed, { recursive: true })
  const packing = ['pack', '--ignore-scripts', '--json', '--pack-destination', inProject()]
  const [{ filename }] = JSON.parse(
    execFileSync('npm', packing, { cwd: inRepository(''), encoding: 'utf8', shell: process.platform === 'win32' }),
  )
  execFileSync('tar', ['-xzf', inProject(filename), '-C', installed, '--strip-components=1'])
  writeFileSync(inProject('package.json'), '{ "type": "module" }')
  writeFileSync(inProject('app.js'), app(data.url))
  writeFileSync(inProject('index.html'), html('/app.js'))
  browser = await launchChromium()
})
afterAll(() => Promise.all([browser?.close(), data?.close()]))

async function serve(routes) {
  const site = await serveSite(routes)
  onTestFinished(site.close)
  return site
}

/** Resolves to the number of .wasm files that the page fetched. */
async function expectWasmRead(origin) {
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  let [workers, modules] = [0, 0]
  page.on('worker', () => workers++)
  page.on('response', response => {
    if (response.headers()['content-type'] === 'application/wasm') modules++
  })
  await page.goto(`${origin}/index.html`)
  expect(await page.evaluate('outcome')).toEqual({ backend: 'wasm', last: ROWS - 1, arrow: true })
  expect(workers).toBeGreaterThan(0)
  return modules
}

const serveBuilt = async (folder, script) =>
  (await serve({ ...(script && { '/index.html': html(script) }), '/': inProject(folder) })).origin

test('Vite dev', async () => {
  const server = await vite.createServer({
    root: inProject(),
    logLevel: 'error',
    server: { host: '127.0.0.1', port: 0 },
  })
  onTestFinished(() => server.close())
  await server.listen()
  await expectWasmRead(new URL(server.resolvedUrls.local[0]).origin)
})

test('Vite build', async () => {
  await vite.build({ root: inProject(), logLevel: 'error', build: { outDir: 'vite' } })
  expect(await expectWasmRead(await serveBuilt('vite'))).toBe(1)
})

test('webpack', async () => {
  const output = { path: inProject('webpack'), publicPath: '/' }
  const options = { mode: 'production', entry: inProject('app.js'), output, optimization: { minimize: false } }
  const stats = await promisify(webpack)({ ...options, context: inProject(), performance: false })
  expect(stats.toJson('errors-warnings')).toMatchObject({ errors: [], warnings: [] })
  expect(await expectWasmRead(await serveBuilt('webpack', '/main.js'))).toBe(1)
})

test.each([
  { format: 'esm', splitting: true },
  { format: 'iife', splitting: false },
])('esbuild, as $format', async options => {
  const outdir = inProject(options.format)
  await esbuild.build({ ...options, entryPoints: [inProject('app.js')], outdir, bundle: true, logLevel: 'error' })
  await expectWasmRead(await serveBuilt(options.format, '/app.js'))
})

test.each(['the same origin', 'another origin'])('a plain module script, with the package on %s', async where => {
  const cdn = await serve({ '/': inProject() })
  cdn.headers = { 'access-control-allow-origin': '*' }
  const imports = {
    marquetry: `${where === 'another origin' ? cdn.origin : ''}/node_modules/marquetry/dist/browser/index.js`,
  }
  const importMap = `<script type="importmap">${JSON.stringify({ imports })}</script>`
  const site = await serve({ '/index.html': html('/app.js', importMap), '/': inProject() })
  expect(await expectWasmRead(site.origin)).toBe(1)
})

test('Node gets its own build, and reads with the WebAssembly module of the package', () => {
  const script = `import { configure, readTable } from 'marquetry'
    configure({ wasmUrl: '/only/for/browsers.wasm' })
    console.log((await readTable(process.argv[1], { backend: 'wasm' })).column('i').get(${ROWS - 1}))`
  const options = { cwd: inProject(), encoding: 'utf8', env: { ...process.env, NO_COLOR: '1', FORCE_COLOR: '0' } }
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script, inScratch('data')], options)
  expect(Number(output)).toBe(ROWS - 1)
})

test.each(['native', 'wasm'])('a %s read in Node loads only an entry point and the core, and no streams', backend => {
  const script = `import { readRows } from 'marquetry'
    await readRows('node_modules/marquetry/samples/orders.parquet', { backend: '${backend}' })
    console.log(process.moduleLoadList.includes('NativeModule internal/fs/streams'))`
  const coverage = inScratch(`coverage-${backend}`)
  const options = { cwd: inProject(), encoding: 'utf8', env: { NODE_V8_COVERAGE: coverage } }
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], options)).toBe('false\n')
  const { result } = JSON.parse(readFileSync(join(coverage, readdirSync(coverage)[0])))
  const scripts = result.flatMap(({ url }) => url.split('/marquetry/dist/node/').slice(1))
  expect(scripts.sort()).toEqual([expect.stringMatching(/^core-/), 'index.cjs', 'index.js'])
})

test('the source maps lead a stack trace to the TypeScript', () => {
  const script = `import { readTable } from 'marquetry'
    await readTable(new Uint8Array(20)).catch(error => console.log(error.stack))`
  const args = ['--enable-source-maps', '--input-type=module', '-e', script]
  const stack = execFileSync(process.execPath, args, { cwd: inProject(), encoding: 'utf8' })
  const [, path, line] = stack.match(/node_modules\/marquetry\/(ts\/.*\.ts):(\d+)/)
  expect(readFileSync(inRepository(path), 'utf8').split('\n')[line - 1]).toContain('new ParquetError')
})

test.each([
  ['marquetry', 'ts/index.ts'],
  ['marquetry/convert', 'ts/convert/index.ts'],
  ['marquetry/hyparquet', 'ts/compat/hyparquet/index.ts'],
  ['marquetry/parquetjs', 'ts/compat/parquetjs/index.ts'],
])('%s gives the very same values by require and by import', async (name, source) => {
  const script = `const required = require('${name}')
    import('${name}').then(imported => console.log(JSON.stringify(
      [Object.keys(required), Object.keys(imported).filter(key => imported[key] === required[key])])))`
  const args = ['--input-type=commonjs', '-e', script]
  const lists = JSON.parse(execFileSync(process.execPath, args, { cwd: inProject() }))
  const names = Object.keys(await import(inRepository(source))).sort()
  expect(lists.map(list => list.sort())).toEqual([names, names])
})

const SERVER = `import { encodeParquet, openParquet, backends } from 'marquetry'
encodeParquet([{ i: 7 }], { codec: 'gzip' }).then(openParquet).then(async file =>
  console.log(JSON.stringify([file.backend, (await file.read()).toRows(), (await backends())[0].reason])))`

const SERVER_BUNDLERS = {
  'esbuild, as an ES module': (entry, outfile) =>
    esbuild.build({ entryPoints: [entry], outfile, bundle: true, platform: 'node', format: 'esm' }),
  Vite: (ssr, outfile) =>
    vite.build({
      root: inProject(),
      logLevel: 'error',
      ssr: { noExternal: true },
      build: { ssr, outDir: dirname(outfile) },
    }),
  async webpack(entry, outfile) {
    const output = { path: dirname(outfile), filename: basename(outfile), module: true }
    const options = { mode: 'none', target: 'node20', entry, output, experiments: { outputModule: true } }
    const stats = await promisify(webpack)(options)
    expect(stats.toJson('errors-warnings')).toMatchObject({ errors: [], warnings: [] })
  },
}

test.each(Object.keys(SERVER_BUNDLERS))('a server bundled whole by %s works, and says what it lacks', async name => {
  const outfile = inScratch(`${name}/dist/server.js`)
  writeFileSync(inProject('server.js'), SERVER)
  await SERVER_BUNDLERS[name](inProject('server.js'), outfile)
  writeFileSync(inScratch(`${name}/package.json`), '{ "type": "module" }')
  const outcome = JSON.parse(execFileSync(process.execPath, [outfile]))
  expect(outcome).toEqual(['ts', [{ i: 7 }], expect.stringContaining('leave it external')])
})

test('a file tracer finds the addons and the WebAssembly', async () => {
  const prebuilt = 'node_modules/marquetry-darwin-arm64/marquetry.darwin-arm64.node'
  mkdirSync(dirname(inProject(prebuilt)))
  writeFileSync(inProject(prebuilt), '')
  writeFileSync(inProject('traced.js'), SERVER)
  const { fileList } = await nodeFileTrace([inProject('traced.js')], { base: inProject() })
  const modules = ['marquetry', 'encode', 'query'].map(name => `dist/browser/${name}.wasm`)
  const scripts = readdirSync(inProject('node_modules/marquetry/dist/node')).filter(name =>
    /^reference.*cjs$/.test(name),
  )
  const own = ['build/Release/marquetry.node', ...modules, `dist/node/${scripts[0]}`]
  expect([...fileList]).toEqual(
    expect.arrayContaining([prebuilt, ...own.map(path => `node_modules/marquetry/${path}`)]),
  )
})
