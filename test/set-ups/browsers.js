// Chromium and Firefox, each started when a test first needs it.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import puppeteer from 'puppeteer-core'
import { afterAll, onTestFinished } from 'vitest'
import { serveSite } from '../browser/site.js'
import { launchChromium } from '../support/chromium.js'

/** The tests name their servers by address, so Firefox needs to look up no host. */
const NO_BACKGROUND_NETWORKING = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.normandy.enabled': false,
  'browser.region.update.enabled': false,
  'dom.push.connection.enabled': false,
  'media.gmp-manager.updateEnabled': false,
}

function launchFirefox() {
  const { FIREFOX, PATH = '' } = process.env
  const onPath = ['firefox-esr', 'firefox'].flatMap(name => PATH.split(delimiter).map(folder => join(folder, name)))
  const executablePath = FIREFOX ?? onPath.find(path => existsSync(path))
  if (!executablePath)
    throw new Error('Firefox is not on PATH. Run "sudo apt-get install firefox-esr", or set FIREFOX.')
  return puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox: NO_BACKGROUND_NETWORKING })
}

const LAUNCHERS = { Chromium: launchChromium, Firefox: launchFirefox }
export const BROWSERS = Object.keys(LAUNCHERS)

const started = {}
afterAll(() => Promise.all(Object.values(started).map(async browser => (await browser).close())))

/** What the page writes into its <output>. Rejects if a script throws, or if the server lacks a file. */
export async function outputOf(url, browser = 'Chromium') {
  started[browser] ??= LAUNCHERS[browser]()
  const page = await (await started[browser]).newPage()
  onTestFinished(() => page.close())
  const failure = new Promise((_, reject) => {
    page.on('pageerror', reject)
    page.on('response', response => {
      if (response.status() >= 400 && !response.url().endsWith('/favicon.ico'))
        reject(new Error(`${response.url()} gave ${response.status()}.`))
    })
  })
  const text = `document.querySelector('output')?.textContent`
  const shown = page.goto(url).then(() => page.waitForFunction(text))
  await Promise.race([shown, failure])
  return page.evaluate(text)
}

/** Serves a folder until the test ends. Resolves to the site, with the URL of its index.html as `page`. */
export async function serveFolder(folder) {
  const site = await serveSite({ '/': folder })
  onTestFinished(site.close)
  return Object.assign(site, { page: `${site.origin}/index.html` })
}
