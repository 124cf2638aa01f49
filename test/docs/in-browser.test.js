// The examples that need a web page.
import { readFileSync } from 'node:fs'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { inRepository, serveSite } from '../browser/site.js'
import { launchChromium } from '../support/chromium.js'
import { query } from '../support/duckdb.js'
import { startViewer } from '../support/viewer.js'
import { examplesOf, readPage } from './markdown.js'

const SAMPLE = inRepository('samples/orders.parquet')

const browser = await launchChromium()
afterAll(() => browser.close())

const fileOf = (page, name) => examplesOf(readPage(page)).find(example => example.file === name).code

/** Opens index.html of a site that has the package and the sample. */
async function openSite(files) {
  const site = await serveSite({ ...files, '/node_modules/marquetry/dist/': inRepository('dist') })
  onTestFinished(site.close)
  site.bytes = readFileSync(SAMPLE)
  const page = await browser.newPage()
  await page.goto(`${site.origin}/index.html`)
  return page
}

test('the page of the recipes lists the largest orders', async () => {
  const page = await openSite({ '/index.html': fileOf('docs/recipes.md', 'index.html') })
  await page.waitForSelector('li')
  const largest = await query(`SELECT country || ': ' || total AS text FROM '${SAMPLE}' ORDER BY total DESC LIMIT 3`)
  expect(await page.locator('li').allTextContents()).toEqual(largest.map(order => order.text))
})

test('the first example for browsers counts the orders', async () => {
  const page = await openSite({
    '/index.html': `<!doctype html>
      <script type="importmap">{ "imports": { "marquetry": "/node_modules/marquetry/dist/browser/index.js" } }</script>
      <script type="module" src="/main.js"></script>`,
    '/main.js': fileOf('docs/browser.md', 'main.js'),
  })
  expect(await page.getByText(/orders$/).textContent()).toBe('5000 orders')
})

test("the viewer's command prints the address of a page that shows the rows", async () => {
  const [{ code }] = examplesOf(readPage('docs/viewer.md'))
  const [, file] = code.match(/^npx marquetry view (\S+)\n$/)
  const { address } = await startViewer(inRepository(`samples/${file}`))
  const page = await browser.newPage()
  await page.goto(address.href)
  expect(await page.getByText('9007199254740993').first().textContent()).toBe('9007199254740993')
})
