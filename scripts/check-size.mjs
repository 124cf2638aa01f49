// Holds the installed package to its budget, and pages to theirs by the gzipped size of all that Chromium downloads.
import { execSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'

/** By a computed name, since tsc would follow a plain import into the tests, which have no types. */
const fromTests = (/** @type {string} */ path) => import(`../test/${path}`)
const { inRepository, serveSite } = await fromTests('browser/site.js')
const { launchChromium } = await fromTests('support/chromium.js')
const { copyTo } = await fromTests('support/duckdb.js')

const PACKAGE_LIMIT = 6_000_000
const ROWS = 500_000
const READ = "(await readRows('data.parquet', { backend: 'wasm' })).length"
/** Each `rowCount` is an expression in the page. The file is large enough for workers. */
const PAGES = [
  { name: 'readMetadata', limit: 30_000, codec: 'zstd', rowCount: "(await readMetadata('data.parquet')).numRows" },
  {
    name: 'openParquet',
    limit: 30_000,
    codec: 'zstd',
    rowCount: "(await openParquet('data.parquet')).metadata.numRows",
  },
  { name: 'Snappy read', limit: 90_000, codec: 'snappy', rowCount: READ },
  { name: 'ZSTD read', limit: 90_000, codec: 'zstd', rowCount: READ },
]

/**
 * @param {string} name
 * @param {number} bytes
 * @param {number} fileCount
 * @param {number} limit
 */
function report(name, bytes, fileCount, limit) {
  const verdict = bytes > limit ? 'OVER' : 'within'
  console.log(`${name}: ${bytes / 1000} kB in ${fileCount} files, ${verdict} its ${limit / 1000} kB`)
  if (bytes > limit) process.exitCode = 1
}

const listing = execSync('npm pack --dry-run --json --ignore-scripts', { cwd: inRepository(''), encoding: 'utf8' })
const [{ unpackedSize, entryCount }] = JSON.parse(listing)
report('Installed package', unpackedSize, entryCount, PACKAGE_LIMIT)

const folder = mkdtempSync(join(tmpdir(), 'marquetry-size-'))
const site = await serveSite({ '/index.html': '<!doctype html>', '/dist/': inRepository('dist/browser') })
const browser = await launchChromium()
try {
  for (const { name, limit, codec, rowCount } of PAGES) {
    const select = `SELECT i, 'row ' || i AS text FROM range(${ROWS}) t(i)`
    site.bytes = readFileSync(await copyTo(join(folder, codec), select, `COMPRESSION ${codec}`))
    const page = await browser.newPage()
    await page.goto(`${site.origin}/index.html`)
    site.served = []
    const rows = await page.evaluate(
      `import('/dist/index.js').then(async ({ openParquet, readMetadata, readRows }) => ${rowCount})`,
    )
    if (rows !== ROWS) throw new Error(`${name} gave ${rows} rows of ${ROWS}.`)
    // A download that nothing waits for counts too.
    await page.waitForLoadState('networkidle')
    await page.close()

    let total = 0
    for (const { body } of site.served) total += gzipSync(body).length
    report(name, total, site.served.length, limit)
  }
} finally {
  await Promise.all([browser.close(), site.close()])
  rmSync(folder, { recursive: true })
}
