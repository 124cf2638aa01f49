// Drives the viewer's page.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { launchChromium } from '../../support/chromium.js'
import { serveFile } from '../../support/http-server.js'
import { startViewer } from '../../support/viewer.js'

export const SAMPLE = fileURLToPath(new URL('../../../samples/orders.parquet', import.meta.url))
export const MARKUP = '<img src=x onerror=alert(1)>'

const screen = (name, width, height, colorScheme) => ({ name, viewport: { width, height }, colorScheme })
export const LAPTOP = screen('a light laptop', 1366, 657, 'light')
export const PHONE = screen('a dark phone', 390, 664, 'dark')
export const BOTH = [LAPTOP, PHONE]
export const SCREENS = [
  ...BOTH,
  screen('a short, dark laptop', 1280, 600, 'dark'),
  screen('a light phone', 390, 664, 'light'),
]

export const eventually = read => expect.poll(read, { timeout: 20_000, interval: 20 })

class Viewer {
  constructor(page, command) {
    this.page = page
    this.command = command
    this.grid = page.getByRole('grid')
  }

  text = selector => eventually(async () => (await this.page.locator(selector).allInnerTexts()).join('\n'))
  row = row => eventually(() => this.page.locator(`[aria-rowindex="${row + 2}"] [role=gridcell]`).allTextContents())
  /** Of the first rows in view. */
  rowNumbers = count =>
    eventually(async () => (await this.page.getByRole('rowheader').allTextContents()).slice(0, count))
  cell = (row, column) => this.page.locator(`#cell-${row}-${column}`)
  click = name => this.page.getByRole('button', { name, exact: true }).click()
  tab = name => this.page.getByRole('tab', { name }).click()
  box = selector => this.page.locator(selector).first().boundingBox()
  filter = where => this.enter('Filter', where)

  async enter(label, text) {
    await this.page.getByLabel(label, { exact: true }).fill(text)
    await this.page.keyboard.press('Enter')
  }

  async keys(...keys) {
    for (const key of keys) await this.grid.press(key)
  }

  /** By the menu, since on a phone the column may be out of view. */
  async goToColumn(name) {
    await this.page.getByRole('button', { name: /^Columns/ }).click()
    await this.enter('Find a column', name)
    await this.text('.inspector h2 > :first-child').toBe(name)
  }

  /** Resolves to the path of the download. */
  async save(format) {
    await this.click('Save')
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.click(`As ${format}`)])
    return download.path()
  }

  async isInWindow(selector) {
    const [{ x, y, width, height }, size] = [await this.box(selector), this.page.viewportSize()]
    return x >= 0 && y >= 0 && x + width <= size.width + 1 && y + height <= size.height + 1
  }
}

/**
 * One tab for a file of tests, since a new one costs more than most tests. Each visit ends the one before it.
 * A test fails if its page throws or breaks its Content Security Policy.
 */
export function visitor(options) {
  const faults = []
  let browser
  let page
  beforeAll(async () => {
    browser = await launchChromium()
    page = await browser.newPage({ ...options, permissions: ['clipboard-read', 'clipboard-write'] })
    page.setDefaultTimeout(20_000)
    page.on('pageerror', error => faults.push(error.message))
    page.on('console', message => message.text().includes('Content Security') && faults.push(message.text()))
  })
  afterAll(() => browser?.close())
  return async (args = [], { viewport, colorScheme } = LAPTOP) => {
    onTestFinished(() => {
      page.removeAllListeners('download')
      expect(faults.splice(0)).toEqual([])
    })
    const [command] = await Promise.all([
      startViewer(...args),
      page.setViewportSize(viewport),
      page.emulateMedia({ colorScheme }),
    ])
    await page.goto(command.address.href)
    if (args.length > 0) await page.locator('.head, .asking').waitFor()
    return new Viewer(page, command)
  }
}

/** Opens a file in each of the two places where an engine runs. */
export const ENGINES = [
  { engine: 'the command', open: (visit, path) => visit([path]) },
  {
    engine: 'the page',
    async open(visit, path) {
      const viewer = await visit([], PHONE)
      await viewer.page.setInputFiles('#picker', path)
      await viewer.page.locator('.head').waitFor()
      return viewer
    },
  },
]

export async function serve(path, quirks) {
  const server = await serveFile(readFileSync(path), { etag: '"1"', cors: true, ...quirks })
  onTestFinished(server.close)
  return server
}
