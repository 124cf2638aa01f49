// Data whose every value follows from its row number, and a way to strike at any moment of a piece of work.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fstatSync, readdirSync, readFileSync } from 'node:fs'
import { promiseHooks } from 'node:v8'
import { ParquetError } from '../../dist/node/index.js'

/** Editions differ in their values, and not in their size when stored plainly. */
const priceOf = (id, edition = 0) => ((id * 7919) % 100_003) + edition / 4
const LABELS = Array.from({ length: 97 }, (_, index) => (index % 11 === 0 ? null : `label ${index}`))
const labelOf = id => LABELS[(id * 31) % LABELS.length]

export function columnsOf(rowCount, edition = 0) {
  const id = Int32Array.from({ length: rowCount }, (_, row) => row)
  return { id, price: Float64Array.from(id, row => priceOf(row, edition)), label: Array.from(id, labelOf) }
}

/** Throws unless the tables hold just the rows `ids`, of one edition. */
export function assertRows(tables, ids, edition = 0) {
  let at = 0
  for (const table of [tables].flat()) {
    const [id, price, label] = ['id', 'price', 'label'].map(name => table.column(name).toArray())
    for (let row = 0; row < id.length; row++) {
      const wanted = ids[at++]
      if (id[row] !== wanted || price[row] !== priceOf(wanted, edition) || label[row] !== labelOf(wanted))
        assert.fail(`Row ${wanted} came as ${id[row]}, ${price[row]}, ${label[row]}`)
    }
  }
  assert.equal(at, ids.length)
}

export async function collect(batches) {
  const tables = []
  for await (const table of batches) tables.push(table)
  return tables
}

/** Gives what `use` makes of a file or dataset, and closes that. */
export async function using(opening, use) {
  const opened = await opening
  try {
    return await use(opened)
  } finally {
    await opened.close()
  }
}

/** Gives 'right' once `check` has accepted the result, or else the code of the ParquetError. */
export async function outcomeOf(work, check) {
  let result
  try {
    result = await work
  } catch (error) {
    if (error instanceof ParquetError && error.code !== 'UNEXPECTED') return error.code
    throw error
  }
  await check(result)
  return 'right'
}

export function openFileCount() {
  // Windows has no list of them, but gives out the lowest free number too.
  const descriptors = process.platform === 'win32' ? [...Array(512).keys()] : readdirSync('/dev/fd')
  return descriptors.filter(descriptor => {
    try {
      return fstatSync(Number(descriptor)).isFile()
    } catch {
      // Not open, or the listing's own.
      return false
    }
  }).length
}

/** The limit on data counts every writable mapping, and not the address space that WebAssembly reserves. */
export function capMemory(spareBytes) {
  const used = 1024 * /VmData:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]
  execFileSync('prlimit', [`--pid=${process.pid}`, `--data=${used + spareBytes}:`])
}

/** Runs `work`, and calls `strike` just before the continuation of a promise with the number `moment`. */
export async function strikeAt(moment, strike, work) {
  let momentCount = 0
  const stop = promiseHooks.onBefore(() => {
    if (momentCount++ === moment) strike()
  })
  const running = work()
  await running.catch(() => {})
  stop()
  return { running, momentCount }
}

const NEVER = -1

/**
 * Strikes at `count` moments from the end of a piece of work to its start, closer together near both, and gives the
 * outcomes that occurred. `prepare` gives `{ work, strike, check, after? }` afresh for each.
 */
export async function sweep(count, prepare) {
  const outcomes = new Set()
  let length = Number.POSITIVE_INFINITY
  const attempt = async moment => {
    const { work, strike, check, after } = await prepare()
    const { running, momentCount } = await strikeAt(moment, strike, work)
    const outcome = await outcomeOf(running, check)
    // The first run loads code, and one on a busy machine takes more turns.
    if (outcome === 'right') length = Math.min(length, momentCount)
    await after?.(outcome)
    return outcome
  }
  assert.equal(await attempt(NEVER), 'right')
  for (let step = 0; step < count; step++) {
    const share = (1 + Math.cos((Math.PI * step) / (count - 1))) / 2
    outcomes.add(await attempt(Math.round(share * (length - 1))))
  }
  // Nothing that was struck may spoil what comes after it.
  assert.equal(await attempt(NEVER), 'right')
  return [...outcomes].sort()
}
