// Targets that put a whole program into one script: what they run, and the budgets of a program that only reads.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { gzipSync } from 'node:zlib'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { copyTo } from '../support/duckdb.js'
import { scratchFolder } from '../support/files.js'
import { BROWSERS, outputOf, serveFolder } from './browsers.js'
import { Project, recipe } from './project.js'

const CODECS = ['uncompressed', 'snappy', 'zstd', 'lz4_raw', 'gzip', 'brotli']
/** Words that Brotli takes from its dictionary. */
const TEXT = 'The international community of the university provides information about something important, number '
/** Enough for the kernels to run in workers, where there are any. */
const ROWS = 20_000
const LAST_ROW = `${TEXT}${ROWS - 1}, read by wasm`
/** Words that only the writer has. */
const WRITER = 'The writer has been closed'

const READ = `import { openParquet } from 'marquetry'
async function lastRow(source, options) {
  const file = await openParquet(source)
  const table = await file.read(options)
  return table.column('text').get(table.numRows - 1) + ', read by ' + file.backend
}`

const inScratch = scratchFolder()
const gzipped = bodies => bodies.reduce((total, body) => total + gzipSync(body).length, 0)

beforeAll(async () => {
  const select = `SELECT i, '${TEXT}' || i AS text FROM range(${ROWS}) t(i)`
  for (const codec of CODECS) await copyTo(inScratch(codec), select, `COMPRESSION ${codec}`)
})

describe('a worker under Vite that only reads', () => {
  let project
  beforeAll(async () => {
    const { files, commands } = recipe('A worker under Vite')
    project = new Project({
      ...files,
      'index.html': recipe('Vite').files['index.html'],
      'main.js': `${files['main.js']}worker.postMessage(location.search.slice(1))`,
      'worker.js': `${READ}
        onmessage = ({ data }) => lastRow('/a.parquet', data ? { orderBy: [data] } : {}).catch(String).then(postMessage)`,
    })
    await project.run(commands[0])
  })

  async function visit(codec, browser, query = '') {
    const site = await serveFolder(project.path('dist'))
    site.bytes = readFileSync(inScratch(codec))
    expect(await outputOf(site.page + query, browser)).toBe(LAST_ROW)
    return site.served
  }

  test('downloads under 200 kB in all, and none of the writer', async () => {
    const bodies = (await visit('zstd')).map(({ body }) => body)
    console.log(`A worker under Vite: ${gzipped(bodies) / 1000} kB`)
    expect(gzipped(bodies)).toBeLessThan(200_000)
    expect(bodies.some(body => body.includes(WRITER))).toBe(false)
  })

  test.each(BROWSERS)('fetches the modules for gzip, Brotli and sorting when it needs them, in %s', async browser => {
    const paths = async (...args) => (await visit(args[0], browser, args[1])).map(({ path }) => path).join()
    for (const codec of ['gzip', 'brotli']) expect(await paths(codec)).toContain('inflate-packed')
    const sorted = await paths('snappy', '?i')
    expect(sorted).toContain('query-packed')
    expect(sorted).not.toContain('encode')
  })
})

/** Runs the recipe's command until the test ends, and resolves to its URL. */
async function startWrangler(project) {
  const [, command, ...args] = recipe('Cloudflare Workers').commands[0].split(' ')
  const env = { ...project.env, XDG_CONFIG_HOME: project.path('.config') }
  const local = ['--ip=127.0.0.1', '--port=0', '--inspector-port=0']
  const server = spawn(command, [...args, ...local], { cwd: project.folder, env, stdio: ['ignore', 'pipe', 2] })
  const exited = once(server, 'exit')
  onTestFinished(() => server.kill() && exited)
  for await (const line of createInterface(server.stdout)) {
    const [, url] = line.match(/Ready on (\S+)/) ?? []
    if (url) return url
  }
  throw new Error('wrangler ended before it was ready.')
}

describe('Cloudflare Workers', () => {
  const { files } = recipe('Cloudflare Workers')
  const reader = `${READ}
    export default { fetch: async request => new Response(await lastRow(await request.bytes())) }`

  test('run the recipe', async () => {
    const url = await startWrangler(new Project(files))
    expect(await (await fetch(url)).text()).toBe('Oslo, read by wasm')
  })

  test('read every codec, in requests that overlap', async () => {
    const url = await startWrangler(new Project({ ...files, 'main.js': reader }))
    const read = async codec => (await fetch(url, { method: 'POST', body: readFileSync(inScratch(codec)) })).text()
    const codecs = [...CODECS, ...CODECS]
    expect(await Promise.all(codecs.map(read))).toEqual(codecs.map(() => LAST_ROW))
  })

  test('write and query in WebAssembly, and refuse to write Brotli by name', async () => {
    const main = `import { encodeParquet, readRows } from 'marquetry'
      const { instantiate } = WebAssembly
      const used = []
      WebAssembly.instantiate = module => {
        used.push(...WebAssembly.Module.exports(module).map(({ name }) => name))
        return instantiate(module)
      }
      export default { async fetch() {
        const rows = [{ n: 2 }, { n: 1 }]
        const sorted = await readRows(await encodeParquet(rows, { codec: 'gzip' }), { orderBy: ['n'] })
        return Response.json({ sorted, used, refusal: await encodeParquet(rows, { codec: 'brotli' }).catch(error => error.code) })
      } }`
    const url = await startWrangler(new Project({ ...files, 'main.js': main }))
    expect(await (await fetch(url)).json()).toEqual({
      sorted: [{ n: 1 }, { n: 2 }],
      used: expect.arrayContaining(['encode', 'decode', 'query']),
      refusal: 'UNSUPPORTED',
    })
  })

  // Wrangler uploads every module that the package names, also those that the program cannot reach.
  test('upload under 360 kB for a program that only reads', async () => {
    const project = new Project({ ...files, 'main.js': reader })
    project.env.XDG_CONFIG_HOME = project.path('.config')
    await project.run('npx wrangler deploy --dry-run --outdir out')
    const names = readdirSync(project.path('out')).filter(name => /\.(js|wasm)$/.test(name))
    const [script, all] = [['main.js'], names].map(list => list.map(name => readFileSync(project.path(`out/${name}`))))
    console.log(`Cloudflare Workers: ${gzipped(all) / 1000} kB, of which the script is ${gzipped(script) / 1000} kB`)
    expect(script[0].includes(WRITER)).toBe(false)
    expect(gzipped(all)).toBeLessThan(360_000)
  })
})
