import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { encodeParquet, readMetadata } from '../../../ts/index.ts'
import { copyTo } from '../../support/duckdb.js'
import { scratchFolder } from '../../support/files.js'
import { BOTH, ENGINES, eventually, MARKUP, SAMPLE, serve, visitor } from './page.js'

const visit = visitor()
const scratch = scratchFolder()
const DAMAGED = scratch('damaged.parquet')
const counting = (path, count) => copyTo(path, `SELECT hash(range) AS hash, range AS id FROM range(${count})`)

// The last page of `b` in the second of three row groups.
beforeAll(async () => {
  const numbers = Int32Array.from({ length: 3000 }, (_, row) => row)
  const options = { rowGroupRows: 1000, pageBytes: 400, codec: 'none', encodings: ['plain'] }
  const bytes = await encodeParquet({ a: numbers, b: numbers.map(row => row % 100) }, options)
  const { byteOffset, compressedBytes } = (await readMetadata(bytes)).rowGroups[1].columns[1]
  bytes[byteOffset + compressedBytes - 1] ^= 1
  writeFileSync(DAMAGED, bytes)
})

/** As from a file manager. */
async function drop({ page }, ...files) {
  const session = await page.context().newCDPSession(page)
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await session.send('Input.dispatchDragEvent', {
      type,
      x: 200,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    })
}

test.each(ENGINES)('in $engine, a damaged page spoils only its own cells', async ({ open }) => {
  const viewer = await open(visit, DAMAGED)
  await viewer.enter('Go to row', '1999')
  await viewer.row(1999).toEqual(['1999', 'unreadable'])
  await viewer.row(2000).toEqual(['2000', '0'])
  await viewer.keys('ArrowRight')
  await viewer.text('output').toMatch(/checksum.*column b/)
  await viewer.enter('Go to row', '1500')
  await viewer.row(1500).toEqual(['1500', '0'])
  await viewer.filter('a in (5, 1999, 2005)')
  await viewer.text('.tally b').toBe('3 matches')
  await viewer.row(1).toEqual(['1999', 'unreadable'])
  await viewer.row(2).toEqual(['2005', '5'])
  await viewer.text('#banner').toBe('')

  await viewer.filter('b = 99')
  await viewer.text('.tally').toBe('20 matches, without 1 damaged row group')
  await viewer.text('#banner').toMatch(/Row group 1: .*checksum/)
  expect(await viewer.isInWindow('#banner')).toBe(true)
  const downloads = []
  viewer.page.on('download', download => downloads.push(download))
  for (const format of ['CSV', 'Parquet']) {
    await viewer.click('Dismiss')
    await viewer.click('Save')
    await viewer.click(`As ${format}`)
    await viewer.text('[role=alert]').toContain('checksum')
  }
  await viewer.filter('')
  await viewer.text('#banner').toBe('')
  expect(downloads).toEqual([])
})

describe.each(BOTH)('on $name', screen => {
  test('an overwritten file shows anew, and a stopped command is named', async () => {
    const path = await counting(scratch('live.parquet'), 50_000)
    const viewer = await visit([path], screen)
    await viewer.rowNumbers(1).toEqual(['0'])
    copyFileSync(await counting(scratch('next.parquet'), 60_000), path)
    await viewer.enter('Go to row', '30000')
    await viewer.text('[role=alert]').toContain('has changed')
    await viewer.click('Open again')
    await viewer.text('.tally').toBe('60,000 rows')
    copyFileSync(SAMPLE, path)
    await viewer.page.reload()
    await viewer.text('.tally').toBe('5,000 rows')

    await viewer.command.stop()
    await viewer.enter('Go to row', '4000')
    await viewer.text('[role=alert]').toContain('command has stopped')
    expect(await viewer.isInWindow('#banner')).toBe(true)
    await eventually(() => viewer.page.locator('.pending').count()).toBe(0)
  })

  test('a picked file that was rewritten is named as the cause', async () => {
    const path = await counting(scratch('picked.parquet'), 50_000)
    const viewer = await visit([], screen)
    await viewer.page.setInputFiles('#picker', path)
    await viewer.rowNumbers(1).toEqual(['0'])
    copyFileSync(SAMPLE, path)
    await viewer.enter('Go to row', '30000')
    await viewer
      .text('[role=alert]')
      .toBe('picked.parquet: The file has been changed, moved or deleted since it was chosen. Choose it again.')
  })

  test('a dropped file opens, and anything else is told why not', async () => {
    const [folder, csv, parquet] = [
      `folder-${screen.colorScheme}`,
      'table.csv',
      `${MARKUP.replace(/[<>]/g, '')}.parquet`,
    ].map(name => scratch(name))
    mkdirSync(folder)
    writeFileSync(csv, 'a,b\n1,2\n3,4\n5,6\n')
    copyFileSync(SAMPLE, parquet)
    const viewer = await visit([], screen)
    await drop(viewer, folder)
    await viewer.text('[role=alert]').toMatch(/is a folder.*marquetry view/)
    await drop(viewer, csv)
    await viewer.text('[role=alert]').toMatch(/^table\.csv: .*not a Parquet file/i)
    await drop(viewer, csv, parquet)
    await viewer.text('[role=alert]').toContain('Several files')
    await drop(viewer, parquet)
    await viewer.text('.tally').toBe('5,000 rows')
    await viewer.text('#banner').toBe('')
  })

  test('a URL that hangs can be cancelled, and the open file stays', async () => {
    const held = []
    const server = await serve(SAMPLE, { intercept: (_, response) => held.push(response) })
    const viewer = await visit([SAMPLE], screen)
    await viewer.click('Open')
    await viewer.enter('URL of a Parquet file', server.url)
    await viewer.text('#opening').toContain('Opening data.parquet')
    await eventually(() => held.length).toBeGreaterThan(0)
    await viewer.click('Cancel')
    await eventually(() => held.every(response => response.closed)).toBe(true)
    await viewer.text('#opening, #banner').toBe('\n')
    await viewer.text('h1').toBe('orders.parquet')
  })
})
