import { expect, onTestFinished, test } from 'vitest'
import { encodeParquet } from '../../ts/index.ts'
import { folderMaker } from '../dataset/folders.js'
import { launchChromium } from '../support/chromium.js'
import { add, checkpoint, ids, lines, logName, START, storedVector } from '../tables/delta-logs.js'
import { serveFolder } from '../tables/folder-server.js'
import { inRepository, serveSite } from './site.js'

const folderWith = folderMaker()

test('a page reads a Delta table from another origin, and loads the code for it only then', async () => {
  const sized = await encodeParquet([{ id: 4 }])
  const vector = storedVector([1])
  const { url, requests } = await serveFolder(
    await folderWith({
      a: ids(1),
      b: ids(2, 3),
      sized,
      [vector.path]: vector.bytes,
      '_delta_log/_last_checkpoint': '{"version":4}',
      [logName(4, 'checkpoint.parquet')]: checkpoint([...START, add('a')]),
      [logName(5)]: lines([add('b', { deletionVector: vector.descriptor }), add('sized', { size: sized.length })]),
    }),
  )
  const site = await serveSite({ '/index.html': '<!doctype html>', '/dist/': inRepository('dist/browser') })
  const browser = await launchChromium()
  onTestFinished(() => Promise.all([browser.close(), site.close()]))
  const page = await browser.newPage()
  await page.goto(`${site.origin}/index.html`)
  const rowsAt = (input, options = {}) =>
    page.evaluate(`import('/dist/index.js').then(async ({ openDataset }) =>
      (await (await openDataset(${JSON.stringify(input)}, ${JSON.stringify(options)})).read()).toRows())`)
  const hasLoadedDelta = () => site.served.some(({ body }) => body.includes('minReaderVersion'))

  expect(await rowsAt(`${url}/a`)).toEqual([{ id: 1 }])
  expect(hasLoadedDelta()).toBe(false)
  expect(await rowsAt(url)).toEqual([{ id: 1 }, { id: 2 }, { id: 4 }])
  // The log is right about the size of this file alone.
  expect(requests.filter(request => request.url.endsWith('/sized'))).toHaveLength(1)
  expect(await rowsAt(url, { version: 4 })).toEqual([{ id: 1 }])
  expect(hasLoadedDelta()).toBe(true)
  expect(requests.filter(({ method }) => method !== 'GET')).toEqual([])
}, 60_000)
