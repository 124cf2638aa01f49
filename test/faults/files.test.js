// Files that change while they are open.
import { mkdirSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { encodeParquet, openDataset, openParquet } from '../../dist/node/index.js'
import { BACKENDS, isWindows, scratchFolder } from '../support/files.js'
import { assertRows, collect, columnsOf, openFileCount, outcomeOf, sweep, using } from './support.js'

const inScratch = scratchFolder()
const FOLDER = inScratch('dataset')
const PATH = inScratch('dataset/data.parquet')
mkdirSync(FOLDER)

async function editionsOf(rowCount) {
  const options = { codec: 'none', rowGroupRows: rowCount / 2, encodings: { price: 'plain' } }
  const [first, second] = await Promise.all([0, 1].map(edition => encodeParquet(columnsOf(rowCount, edition), options)))
  // With one size and right checksums, only the time of change tells them apart. Checksums vary in length.
  if (second.length !== first.length) return editionsOf(rowCount + 2)
  return { ids: columnsOf(rowCount).id, first, second }
}

/** One fits in a reader's first request, and is kept in memory by datasets. */
const SIZES = { small: await editionsOf(400), large: await editionsOf(8000) }

const FAULTS = {
  truncated: ({ first }) => truncateSync(PATH, first.length >> 1),
  overwritten: ({ second }) => writeFileSync(PATH, second, { flag: 'r+' }),
  replaced({ second }) {
    writeFileSync(inScratch('next'), second)
    // Windows cannot rename over a file that is open.
    if (isWindows) renameSync(PATH, inScratch(crypto.randomUUID()))
    renameSync(inScratch('next'), PATH)
  },
  deleted: () => rmSync(PATH),
}

function restore({ first }) {
  rmSync(PATH, { force: true })
  writeFileSync(PATH, first)
  // Clocks of file systems are coarse.
  utimesSync(PATH, 1e9, 1e9)
}

const OPENERS = { file: options => openParquet(PATH, options), dataset: options => openDataset(FOLDER, options) }

/** What a change between opening and reading comes to. */
function expectedOutcome(opener, size, fault) {
  // Only Linux can tell that a file is in its cache, which is when a dataset reads it whole.
  const isKept = size === 'small' && process.platform === 'linux'
  const isHeld = opener === 'file' ? fault === 'replaced' || fault === 'deleted' : isKept
  return isHeld ? 'right' : 'SOURCE_CHANGED'
}

const CASES = Object.keys(OPENERS).flatMap(opener =>
  Object.keys(SIZES).flatMap(size => Object.keys(FAULTS).map(fault => [opener, size, fault])),
)

describe.each(BACKENDS)('on %s', backend => {
  test.each(CASES)('%s, %s, %s before a read', async (opener, size, fault) => {
    const [editions, before] = [SIZES[size], openFileCount()]
    restore(editions)
    const reading = using(OPENERS[opener]({ backend }), opened => {
      FAULTS[fault](editions)
      return opened.read()
    })
    expect(await outcomeOf(reading, table => assertRows(table, editions.ids))).toBe(
      expectedOutcome(opener, size, fault),
    )
    expect(openFileCount()).toBe(before)
  })

  test.each(CASES)('%s, %s, %s at any moment', async (opener, size, fault) => {
    const [editions, before] = [SIZES[size], openFileCount()]
    const outcomes = await sweep(6, () => {
      restore(editions)
      return {
        work: () => using(OPENERS[opener]({ backend }), opened => collect(opened.batches())),
        strike: () => FAULTS[fault](editions),
        check: tables => assertRows(tables, editions.ids, 4 * tables[0].column('price').get(0)),
      }
    })
    expect(['right', 'SOURCE_CHANGED', 'TRUNCATED', 'NOT_FOUND']).toEqual(expect.arrayContaining(outcomes))
    await expect.poll(openFileCount).toBe(before)
  })
})
