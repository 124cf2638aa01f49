// The viewer's server. A request only ever picks from a table made at the start, so no path reaches the disk.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname, join, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ParquetError } from '../../support/errors.js'
import { describeFailure } from '../print/failure.js'
import { MAX_QUESTION_BYTES, sendAnswer } from './answers.js'
import { sendRange } from './ranges.js'
import type { Sessions } from './sessions.js'

interface Route {
  methods: string[]
  answer(request: IncomingMessage, response: ServerResponse): unknown
}

const READING = ['GET', 'HEAD']
const DIST = fileURLToPath(new URL('..', import.meta.url))
const PAGE_FOLDERS = ['viewer', 'browser']
const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
}
const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "worker-src 'self' blob:",
    "style-src 'self'",
    "img-src 'self'",
    'connect-src http: https:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  // The page's address is the secret, and pasted URLs lead to other servers.
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
}
/** Any other name could be a stranger's that resolves to this machine. A tunnel may change the port. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i

function pageRoutes(root: string): Map<string, Route> {
  if (!existsSync(join(DIST, 'viewer'))) throw new Error('The viewer is not built. Run: node scripts/build.mjs viewer')
  const routes = new Map<string, Route>()
  for (const folder of PAGE_FOLDERS) {
    for (const name of readdirSync(join(DIST, folder), { recursive: true, encoding: 'utf8' })) {
      const type = MEDIA_TYPES[extname(name)]
      if (!type) continue
      const body = readFileSync(join(DIST, folder, name))
      const path = `${root}/${folder}/${name === 'index.html' ? '' : name.replaceAll(sep, '/')}`
      routes.set(path, {
        methods: READING,
        answer: (_, response) => response.writeHead(200, { 'content-type': type }).end(body),
      })
    }
  }
  return routes
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${reason}\n`)
}

async function answer(routes: Map<string, Route>, request: IncomingMessage, response: ServerResponse): Promise<void> {
  for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
  if (!OWN_HOST.test(request.headers.host ?? '')) return refuse(response, 403, 'This server answers only as 127.0.0.1.')
  const route = routes.get(request.url?.split('?')[0] ?? '')
  if (!route) return refuse(response, 404, 'Open the address that marquetry view printed.')
  if (!route.methods.includes(request.method ?? '')) {
    return refuse(response.setHeader('allow', route.methods.join(', ')), 405, 'This server only reads.')
  }
  try {
    await route.answer(request, response)
  } catch (error) {
    if (!(error instanceof ParquetError) || error.code === 'ABORTED') return void response.destroy()
    console.error('marquetry: %s', describeFailure(error))
    // The library takes a 404 for a file that it has opened as a sign that the file was replaced.
    if (!response.headersSent) refuse(response, error.code === 'SOURCE_CHANGED' ? 404 : 502, error.reason)
  }
}

function answerQuestion(sessions: Sessions, request: IncomingMessage, response: ServerResponse): unknown {
  const { 'sec-fetch-site': site = 'same-origin', 'content-length': length } = request.headers
  if (site !== 'same-origin') return refuse(response, 403, 'This server answers only its own page.')
  if (!(Number(length) <= MAX_QUESTION_BYTES)) return refuse(response, 413, 'The filter is too long.')
  return sendAnswer(sessions, request, response)
}

async function sendFile(sessions: Sessions, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const file = await sessions.file()
  return file ? sendRange(file.source, file.etag, request, response) : refuse(response, 404, 'No single file is open.')
}

/** Resolves to the address of the page. */
export async function serveViewer(sessions: Sessions | undefined, port: number): Promise<URL> {
  const root = `/${randomBytes(16).toString('base64url')}`
  const routes = pageRoutes(root)
  if (sessions) {
    routes.set(`${root}/ask`, { methods: ['POST'], answer: (...exchange) => answerQuestion(sessions, ...exchange) })
    routes.set(`${root}/file`, { methods: READING, answer: (...exchange) => sendFile(sessions, ...exchange) })
  }

  const server = createServer((request, response) => answer(routes, request, response))
  await once(server.listen(port, '127.0.0.1'), 'listening').catch(error => {
    throw error.code === 'EADDRINUSE'
      ? new Error(`Port ${port} is in use. Choose another, or leave out --port.`)
      : error
  })
  return new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}${root}/viewer/`)
}
