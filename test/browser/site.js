import { existsSync, readFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { serveFile } from '../support/http-server.js'

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' }

export const inRepository = path => fileURLToPath(new URL(`../../${path}`, import.meta.url))

/**
 * A site on loopback. `routes` maps a path to its text, or a prefix that ends in a slash to a folder. Any path that
 * ends in .parquet has `site.bytes`. `site.headers` go with each file, and paths that match `site.missing` are not found.
 * @returns {Promise<{ origin: string, close(): Promise<void> }>}
 */
export async function serveSite(routes) {
  function find(path) {
    if (!path.endsWith('/') && Object.hasOwn(routes, path)) return routes[path]
    const prefix = Object.keys(routes).find(key => key.endsWith('/') && path.startsWith(key))
    const file = prefix && join(routes[prefix], path.slice(prefix.length))
    return file && extname(file) && existsSync(file) ? readFileSync(file) : undefined
  }
  const site = await serveFile(new Uint8Array(0), {
    intercept(request, response) {
      const { pathname } = new URL(request.url, site.origin)
      if (pathname.endsWith('.parquet')) return false
      const body = site.missing?.test(pathname) ? undefined : find(pathname)
      if (body === undefined) return response.writeHead(404).end()
      site.served.push({ path: pathname, body })
      const type = TYPES[extname(pathname)] ?? 'application/octet-stream'
      return response.writeHead(200, { 'content-type': type, ...site.headers }).end(body)
    },
  })
  return Object.assign(site, { origin: new URL(site.url).origin, served: [] })
}
