// A file slice with logs is read as two files: its base file without the rows that lost, and the log records that won.
import type { Requester } from '../../../io/source.js'
import { throwIfAborted } from '../../../support/abort.js'
import { damaged } from '../../../support/damage.js'
import { checkLimit } from '../../../support/limits.js'
import { ignore } from '../../../support/promises.js'
import { inTurn, isTurnOver } from '../../../support/turns.js'
import type { Row } from '../../../table/table.js'
import { encodeParquet } from '../../../write/api.js'
import { readFiles } from '../collect.js'
import type { TableFile } from '../format.js'
import { changesIn, type Merging } from './block-changes.js'
import { readBlocks } from './log-blocks.js'
import { type Change, supersedes } from './records.js'
import type { FileSlice } from './slices.js'

/** The least that one value of a record takes in memory. */
const VALUE_BYTES = 8

interface Merged {
  /** Of the base file. */
  deletedRows: number[]
  /** A Parquet file of the rows that the logs add. */
  bytes: Uint8Array
}

async function forEachInTurns<Item>(
  items: Iterable<Item>,
  { signal }: Requester,
  visit: (item: Item) => void,
): Promise<void> {
  let count = 0
  for (const item of items) {
    visit(item)
    if (++count % 256 > 0 || !isTurnOver()) continue
    await inTurn(ignore)
    throwIfAborted(signal)
  }
}

function combine(older: Change, newer: Change): Change {
  // A later delete takes nothing from one that holds unconditionally.
  if (!older.row && !older.ordering && !newer.row) return older
  const [loser, winner] = supersedes(newer.ordering, older.ordering) ? [older, newer] : [newer, older]
  if (!winner.isPartial || !loser.row) return winner
  return { ...winner, row: { ...loser.row, ...winner.row }, isPartial: loser.isPartial }
}

/** By key, what the logs come to. As in Hudi, only that is then held against the base file. */
async function mergeLogs({ logs }: FileSlice, merging: Merging, requester: Requester): Promise<Map<string, Change>> {
  const { storage, fields, includes } = merging
  const changes = new Map<string, Change>()
  for (const block of await readBlocks(storage, logs, includes, requester)) {
    try {
      await forEachInTurns(await changesIn(block, merging, requester), requester, change => {
        const older = changes.get(change.key)
        changes.set(change.key, older ? combine(older, change) : change)
        storage.checkEntries(changes.size)
      })
      checkLimit(
        storage.options.limits,
        'decodedBytes',
        changes.size * fields.length * VALUE_BYTES,
        'The log records take',
      )
    } catch (error) {
      throw damaged('Hudi log', error, { source: storage.nameOf(block.path) })
    }
  }
  return changes
}

/** The base rows that lose, and the rows in their place. Takes the changes that meet a base row out of `changes`. */
async function applyToBase(
  base: TableFile,
  changes: Map<string, Change>,
  { storage, fields, rules }: Merging,
  requester: Requester,
): Promise<{ deletedRows: number[]; rows: Row[] }> {
  const columns = [...changes.values()].some(({ isPartial }) => isPartial) ? undefined : rules.columns
  const filter = rules.filterFor([...changes.keys()])
  const table = await readFiles(storage, { fields, files: [base], matchBy: 'name' }, { columns, filter }, requester)
  const rowNumbers = table.origins.flatMap(origin => Array.from(origin.rowNumbers(0, origin.rowCount)))
  const deletedRows: number[] = []
  const rows: Row[] = []
  // An insert may repeat a key. A change then applies to each of its rows.
  const met = new Set<string>()
  let index = 0
  await forEachInTurns(table, requester, row => {
    const rowNumber = rowNumbers[index++]
    const change = changes.get(rules.keyOf(row))
    if (!change) return
    met.add(change.key)
    if (!supersedes(change.ordering, rules.orderingOf(row))) return
    deletedRows.push(rowNumber)
    if (change.row) rows.push(change.isPartial ? { ...row, ...change.row } : change.row)
  })
  for (const key of met) changes.delete(key)
  return { deletedRows, rows }
}

async function merge(
  slice: FileSlice,
  base: TableFile | undefined,
  merging: Merging,
  requester: Requester,
): Promise<Merged> {
  const { storage, fields } = merging
  const changes = await mergeLogs(slice, merging, requester)
  try {
    const { deletedRows, rows } =
      base && changes.size > 0
        ? await applyToBase(base, changes, merging, requester)
        : { deletedRows: [], rows: [] as Row[] }
    for (const { row } of changes.values()) if (row) rows.push(row)
    const { backend, threads } = storage.options
    return {
      deletedRows,
      bytes: await encodeParquet(rows, { schema: { fields }, backend, threads, signal: requester.signal }),
    }
  } catch (error) {
    throw damaged('Hudi', error, { source: storage.nameOf((base ?? slice.logs[0]).path) })
  }
}

/** Nothing is read until a read needs one of them. `facts` hold for both. */
export function mergedFiles(slice: FileSlice, facts: Omit<TableFile, 'path'>, merging: Merging): TableFile[] {
  const base = slice.base && { ...facts, path: slice.base.path }
  // Reads share only a finished merge, so that one which is aborted fails no other.
  const running = new WeakMap<Requester, Promise<Merged>>()
  let finished: Merged | undefined
  const load = async (requester: Requester): Promise<Merged> => {
    if (finished) return finished
    const pending = running.get(requester) ?? merge(slice, base, merging, requester)
    running.set(requester, pending)
    finished = await pending
    return finished
  }
  const added: TableFile = {
    ...facts,
    path: slice.logs[0].path,
    loadBytes: async requester => (await load(requester)).bytes,
  }
  return base ? [{ ...base, loadDeletedRows: async requester => (await load(requester)).deletedRows }, added] : [added]
}
