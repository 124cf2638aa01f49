import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
/** Where Chrome's installers put it, which is not on PATH. */
const INSTALLED = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:/Program Files/Google/Chrome/Application/chrome.exe',
]
/** Without these, Chromium calls its makers at every start. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

function findChromium() {
  const { CHROMIUM, PATH = '' } = process.env
  const onPath = NAMES.flatMap(name => PATH.split(delimiter).map(folder => join(folder, name)))
  const found = (CHROMIUM ? [CHROMIUM] : [...onPath, ...INSTALLED]).find(path => existsSync(path))
  if (found) return found
  throw new Error(
    `Chromium is not ${CHROMIUM ? `at ${CHROMIUM}` : 'on PATH'}. Install it with "sudo apt-get install chromium", ` +
      'or set CHROMIUM to the path of a Chromium or Chrome executable.',
  )
}

/** A headless Playwright browser. Close it when done. */
export function launchChromium() {
  return chromium.launch({ executablePath: findChromium(), args: FLAGS })
}
