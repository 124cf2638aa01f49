import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { inRepository, serveSite } from './site.js'

const USE_EVERY_MODULE = `import('/dist/index.js').then(async ({ encodeParquet, readRows }) => {
  const hashes = []
  const { compile } = WebAssembly
  WebAssembly.compile = async bytes => {
    hashes.push(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)).toHex())
    return compile(bytes)
  }
  await readRows(await encodeParquet([{ n: 2 }, { n: 1 }], { codec: 'brotli' }), { orderBy: ['n'] })
  return hashes.sort()
})`

test('each module that comes in a script is unpacked to the bytes that were built', async () => {
  const site = await serveSite({ '/index.html': '<!doctype html>', '/dist/': inRepository('dist/browser') })
  site.missing = /\.wasm$/
  const browser = await launchChromium()
  onTestFinished(() => Promise.all([browser.close(), site.close()]))
  const page = await browser.newPage()
  await page.goto(`${site.origin}/index.html`)
  const built = ['marquetry', 'encode', 'query', 'inflate', 'brotli'].map(name =>
    createHash('sha256')
      .update(readFileSync(inRepository(`wasm/pkg/${name}.wasm`)))
      .digest('hex'),
  )
  expect(await page.evaluate(USE_EVERY_MODULE)).toEqual(built.sort())
})
