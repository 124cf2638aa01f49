// Runs column jobs and kernels in headless Chromium, each job and engine in a page of its own.
import { build } from 'esbuild'
import { serveSite } from '../test/browser/site.js'
import { launchChromium } from '../test/support/chromium.js'
import type { measure as inPage } from './browser-page.js'
import type { CellRequest } from './cell.js'
import type { ChromiumEngine } from './jobs.js'
import type { KernelCell } from './kernel-cell.js'
import { KERNEL_JOBS } from './kernel-jobs.js'
import { inBench } from './processes.js'
import type { ChromiumResults } from './results.js'

export interface ChromiumRequest {
  cells: CellRequest[]
  engines: ChromiumEngine[]
  dataFolder: string
  kernelSeconds: number
}

const SETTLE_MS = 1500

declare const measure: typeof inPage

const { cells, engines, dataFolder, kernelSeconds }: ChromiumRequest = JSON.parse(process.argv[2])
const shims = inBench('browser-shims.ts')
const { outputFiles } = await build({
  entryPoints: [inBench('browser-page.ts')],
  bundle: true,
  format: 'esm',
  target: 'es2023',
  alias: { 'node:zlib': shims },
  inject: [shims],
  write: false,
})
const site = await serveSite({
  '/index.html': '<!doctype html><input type="file"><script type="module" src="/page.js"></script>',
  '/page.js': outputFiles[0].text,
  '/dist/': inBench('../dist/browser'),
  '/parquet-wasm/': inBench('node_modules/parquet-wasm/esm'),
})
const browser = await launchChromium()

async function openPage(label: string) {
  console.error(`${label} in Chromium`)
  const page = await browser.newPage()
  await page.goto(`${site.origin}/index.html`)
  // Chromium goes on starting a new page's processes after the load event, on the cores that a read needs.
  await page.waitForTimeout(SETTLE_MS)
  return page
}

async function runJob(cell: CellRequest): Promise<ChromiumResults['jobs'][string]> {
  const times: ChromiumResults['jobs'][string] = {}
  for (const engine of engines) {
    await using page = await openPage(`${cell.job.name} on ${engine}`)
    await page.setInputFiles('input', cell.path)
    times[engine] = await page.evaluate(request => measure.job(request), { ...cell, engine })
  }
  return times
}

async function runKernels(): Promise<Record<string, KernelCell[]>> {
  const backends = engines.filter(engine => engine === 'wasm' || engine === 'ts')
  if (backends.length === 0) return {}
  const found = backends.map((): KernelCell[] => [])
  await using page = await openPage('kernels')
  for (const [kernel, makeJob] of Object.entries(KERNEL_JOBS)) {
    const { job, amount, unit } = makeJob(dataFolder)
    for (const [index, backend] of backends.entries()) {
      const request = { backend, job, seconds: kernelSeconds }
      const { medianMs, checksum } = await page.evaluate(request => measure.kernel(request as never), request as object)
      found[index].push({ kernel, unit, perSecond: (amount / medianMs) * 1000, checksum })
    }
  }
  return Object.fromEntries(backends.map((backend, index) => [`${backend} in Chromium`, found[index]]))
}

try {
  const jobs: ChromiumResults['jobs'] = {}
  for (const cell of cells) jobs[cell.job.name] = await runJob(cell)
  console.log(JSON.stringify({ version: browser.version(), jobs, kernels: await runKernels() }))
} finally {
  await Promise.all([browser.close(), site.close()])
}
