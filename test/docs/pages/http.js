import { readFileSync } from 'node:fs'
import { serveFile } from '../../support/http-server.js'

export async function setUp({ path }) {
  const server = await serveFile(readFileSync(path('orders.parquet')), {
    intercept: (request, response) =>
      request.headers.authorization !== 'Bearer example' && response.writeHead(401).end(),
  })
  return {
    env: { TOKEN: 'example' },
    replace: { 'https://example.org/orders.parquet': server.url },
    close: server.close,
  }
}
