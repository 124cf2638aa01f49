import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { copyTo } from '../support/duckdb.js'
import { fixture, scratchFolder } from '../support/files.js'
import { serveFile } from '../support/http-server.js'
import { startViewer } from '../support/viewer.js'

const scratch = scratchFolder()
const MILLION = scratch('million.parquet')
const SMALL = scratch('small.parquet')
const MARKUP = '<img src=x onerror=alert(1)>'
let browser

beforeAll(async () => {
  browser = await launchChromium()
  await copyTo(MILLION, "SELECT range AS id, 'row ' || range AS label FROM range(1000000)", 'ROW_GROUP_SIZE 51200')
  await copyTo(
    SMALL,
    `SELECT 9007199254740993 AS big, -12.30 AS price, '\\x00\\xff'::BLOB AS bytes, NULL::INT AS nothing,
      {sku: ['a']} AS item, '${MARKUP}' AS "<i>name</i>", repeat('long ', 100) || 'end' AS text`,
    `KV_METADATA {'<u>key</u>': '${MARKUP}'}`,
  )
})
afterAll(() => browser?.close())

/** The test fails if the page throws or breaks its Content Security Policy. */
async function visit(...args) {
  const { address } = await startViewer(...args)
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 } })
  const faults = []
  page.on('pageerror', error => faults.push(error.message))
  page.on('console', message => message.text().includes('Content Security') && faults.push(message.text()))
  onTestFinished(async () => {
    await page.close()
    expect(faults).toEqual([])
  })
  await page.goto(address.href)
  return page
}

async function serve(path, quirks) {
  const server = await serveFile(readFileSync(path), { etag: '"1"', ...quirks })
  onTestFinished(server.close)
  return server
}

const eventually = read => expect.poll(read, { timeout: 20_000 })
const textOf = (page, selector) => eventually(() => page.locator(selector).innerText())
const rowOf = (page, row) =>
  eventually(() => page.locator(`[aria-rowindex="${row + 2}"] [role=gridcell]`).allTextContents())

async function drop(page, bytes, name) {
  const dataTransfer = await page.evaluateHandle(
    ([content, name]) => {
      const transfer = new DataTransfer()
      transfer.items.add(new File([new Uint8Array(content)], name))
      return transfer
    },
    [[...bytes], name],
  )
  await page.dispatchEvent('main', 'drop', { dataTransfer })
}

async function enter(page, label, text) {
  await page.getByLabel(label).fill(text)
  await page.keyboard.press('Enter')
}

test('shows the named file with exact values, and markup as text', async () => {
  const page = await visit(SMALL)
  const cells = ['9007199254740993', '-12.30', '0x00ff', 'null', '{"sku":["a"]}', MARKUP, expect.stringMatching(/…$/)]
  await rowOf(page, 0).toEqual(cells)
  await page.getByRole('gridcell').last().click()
  await textOf(page, 'output').toBe(`${'long '.repeat(100)}end`)
  await textOf(page, '.schema').toMatch(/decimal\(4, 2\).*item.*sku.*element.*<i>name<\/i>/s)
  await textOf(page, '.head').toContain('<i>name</i>')
  await page.getByText('Metadata (1)').click()
  await page.getByText('<u>key</u>').click()
  await textOf(page, 'pre').toBe(MARKUP)
  expect(await page.locator('main :is(img, u, i:not(:empty))').count()).toBe(0)
})

test('opens dropped and picked files, and says what is wrong with a bad one', async () => {
  const page = await visit()
  await drop(page, Buffer.from('a,b\n1,2\n3,4\n5,6\n'), 'table.csv')
  await textOf(page, '[role=alert]').toMatch(/^table\.csv: .*not a Parquet file/i)
  await drop(page, readFileSync(SMALL), `${MARKUP}.parquet`)
  await rowOf(page, 0).toContain('-12.30')
  await textOf(page, 'h1').toBe(`${MARKUP}.parquet`)
  expect(await page.getByRole('alert').isVisible()).toBe(false)
  await page.setInputFiles('#picker', fixture('zero-rows-and-no-row-groups.parquet'))
  await textOf(page, '.rows').toContain('This file has no rows.')
})

test('scrolls to the last of a million rows of a pasted URL, and fetches only a part', async () => {
  const server = await serve(MILLION, { cors: true })
  const page = await visit()
  await enter(page, 'URL of a Parquet file', server.url)
  await rowOf(page, 0).toEqual(['0', 'row 0'])
  const grid = page.getByRole('grid')
  await grid.evaluate(element => element.scrollTo(0, element.scrollHeight))
  await rowOf(page, 999_999).toEqual(['999999', 'row 999999'])

  // The request that learns the size is open-ended, and is dropped after its headers.
  const ranges = server.requests.map(({ headers }) => /(\d+)-(\d+)/.exec(headers.range)).filter(Boolean)
  const fetched = ranges.reduce((total, [, first, last]) => total + (last - first + 1), 0)
  expect(fetched).toBeGreaterThan(0)
  expect(fetched).toBeLessThan(server.bytes.length / 4)
  expect(server.requests.every(({ headers }) => headers.range && !headers.referer)).toBe(true)

  await enter(page, 'Go to row', '654321')
  await textOf(page, 'output').toBe('654321')
  await grid.hover()
  await page.mouse.wheel(0, 280)
  await eventually(() => page.getByRole('rowheader').first().innerText()).toBe('654,331')
  await grid.press('ArrowDown')
  await grid.press('ArrowRight')
  await textOf(page, 'output').toBe('row 654322')
  await grid.press('Control+Home')
  await textOf(page, 'output').toBe('row 0')
})

test('abandons the request for rows that have left the view', async () => {
  const server = await serve(MILLION)
  const page = await visit(server.url)
  await rowOf(page, 0).toEqual(['0', 'row 0'])
  const held = []
  server.quirks.intercept = (_, response) => held.push(response)
  await enter(page, 'Go to row', '500000')
  await eventually(() => held.length).toBeGreaterThan(0)
  await enter(page, 'Go to row', '0')
  await eventually(() => held.every(response => response.closed)).toBe(true)
  expect(await page.getByRole('alert').isVisible()).toBe(false)

  server.quirks = { etag: '"2"' }
  await enter(page, 'Go to row', '700000')
  await textOf(page, '[role=alert]').toContain('replaced')
})

test('holds only the visible ones of 2,000 columns', async () => {
  const columns = Array.from({ length: 2000 }, (_, index) => `'a wide value, number ${index}' AS c${index}`)
  const page = await visit(await copyTo(scratch('wide.parquet'), `SELECT ${columns}`))
  await page.getByRole('grid').press('End')
  await textOf(page, 'output').toBe('a wide value, number 1999')
  await textOf(page, '[aria-selected=true]').toBe('a wide value, number 1999')
  expect(await page.getByRole('gridcell').count()).toBeLessThan(30)
  await page.getByRole('application').press('End')
  await textOf(page, '.details').toContain('c1999 in row group 0')
})

test('describes the column chunk under the pointer or the keys', async () => {
  const page = await visit(MILLION)
  await page.locator('canvas').hover({ position: { x: 210, y: 55 } })
  await textOf(page, '.details').toMatch(/^id in row group 2.*SNAPPY.*51,200.*102400.*153599/s)
  await page.getByRole('application').press('ArrowRight')
  await page.getByRole('application').press('Control+End')
  await textOf(page, '.details').toContain('label in row group 19')
})

test('races WASM against TypeScript, and fetches no range twice', async () => {
  const server = await serve(MILLION)
  const page = await visit(server.url)
  await rowOf(page, 0).toEqual(['0', 'row 0'])
  server.requests.length = 0
  await page.getByRole('button', { name: 'Start' }).click()
  await textOf(page, '.race').toMatch(
    /WASM\s+[\d.]+ ms\s+TypeScript\s+[\d.]+ ms.*all 1,000,000 rows and all 2 columns/s,
  )
  const ranges = server.requests.map(({ headers }) => headers.range)
  expect(ranges).toEqual([...new Set(ranges)])
})

test('filters the rows, colours what is skipped, and says what is wrong with a filter', async () => {
  const page = await visit(MILLION)
  expect(await page.getByLabel('Filter as JSON').getAttribute('placeholder')).toMatch(/"id".*"label"/)
  await enter(page, 'Filter as JSON', '{"id": {"$in": [7, 654321]}}')
  await rowOf(page, 1).toEqual(['654321', 'row 654321'])
  await textOf(page, '.tally').toBe('2 matches')
  await textOf(page, '.filter').toMatch(/Reads at most .*Skips 18 of 20 row groups/)
  await textOf(page, '.legend').toMatch(/Read\s+Skipped by statistics/)
  const colourOfBand = band =>
    page
      .locator('canvas')
      .evaluate((canvas, y) => canvas.getContext('2d').getImageData(260, y, 1, 1).data.join(), band * 22 + 11)
  await eventually(() => Promise.all([0, 1].map(colourOfBand))).toEqual(['230,184,119,255', '196,190,180,255'])

  await enter(page, 'Filter as JSON', '{"lable": "a"}')
  await textOf(page, '#filter-fault').toContain('"label"')
  await enter(page, 'Filter as JSON', '{id: 1}')
  await textOf(page, '#filter-fault').toContain('not JSON')
  await page.getByLabel('Filter as JSON').fill('')
  await rowOf(page, 1).toEqual(['1', 'row 1'])
  await textOf(page, '.legend').toContain('Dictionary')
})

test('finds more matches as the view moves, and finds again those that it let go', async () => {
  const columns = Array.from({ length: 200 }, (_, index) => `range::INT AS c${index}`)
  const page = await visit(await copyTo(scratch('many.parquet'), `SELECT ${columns} FROM range(12000)`))
  await enter(page, 'Filter as JSON', '{"c0": {"$gte": 500}}')
  await textOf(page, '.tally').toMatch(/^[23],\d+ matches so far/)
  await eventually(async () => {
    await page.getByRole('grid').press('Control+End')
    return page.locator('output').innerText()
  }).toBe('11999')
  await textOf(page, '.tally').toBe('11,500 matches')
  await enter(page, 'Go to match', '3')
  await textOf(page, 'output').toBe('503')
})
