// Pairs the rows of two inputs as they stream by, and counts how they differ.
import { rowsOf } from '../../display/rows.js'
import { showCount } from '../../display/text.js'
import { ParquetError, type Table } from '../../index.js'
import type { SharedColumn } from './columns.js'
import { compareKeys, fingerprint, isSame } from './values.js'

/** The values of the shared columns. */
type Row = unknown[]

/** Of the rows with one key that have no equal yet. */
const MAX_WAITING_ROWS = 200_000

export interface Difference {
  /** Among the rows that are compared, from 0. It has no meaning where they are paired by key. */
  position: number
  before?: Row
  after?: Row
  /** The shared columns whose values differ. */
  changed: number[]
}

export class Comparison {
  readonly counts = { same: 0, changed: 0, removed: 0, added: 0 }
  readonly changesByColumn: number[]
  readonly first: Difference[] = []
  /** The keys that several rows of one input have. */
  repeatedKeys = 0
  readonly columns: SharedColumn[]
  readonly #limit: number
  #position = 0

  constructor(columns: SharedColumn[], limit: number) {
    this.columns = columns
    this.changesByColumn = columns.map(() => 0)
    this.#limit = limit
  }

  add(before: Row | undefined, after: Row | undefined): void {
    const position = this.#position++
    const changed: number[] = []
    for (let at = 0; before && after && at < before.length; at++) {
      if (isSame(before[at], after[at], this.columns[at].fields)) continue
      changed.push(at)
      this.changesByColumn[at]++
    }
    const outcome = !before ? 'added' : !after ? 'removed' : changed.length > 0 ? 'changed' : 'same'
    this.counts[outcome]++
    if (outcome !== 'same' && this.first.length < this.#limit) this.first.push({ position, before, after, changed })
  }
}

export class Cursor {
  /** Undefined at the end. */
  row: Row | undefined
  key: unknown[] = []
  readonly #batches: AsyncIterator<Table>
  readonly #keyOf: (row: Row) => unknown[]
  #rows: Iterator<Row, undefined> = [].values()

  constructor(batches: AsyncIterator<Table>, keyOf: (row: Row) => unknown[]) {
    this.#batches = batches
    this.#keyOf = keyOf
  }

  /** Gives the current row, and moves on. */
  async take(): Promise<Row | undefined> {
    const taken = this.row
    for (this.row = this.#rows.next().value; !this.row; this.row = this.#rows.next().value) {
      const { done, value } = await this.#batches.next()
      if (done) return taken
      this.#rows = rowsOf(value)
    }
    this.key = this.#keyOf(this.row)
    return taken
  }

  isAt(key: unknown[]): boolean {
    return !!this.row && compareKeys(this.key, key) === 0
  }
}

export async function pairByPosition([before, after]: Cursor[], comparison: Comparison): Promise<void> {
  while (before.row || after.row) comparison.add(await before.take(), await after.take())
}

/** Equal rows pair up first, whatever their order. The others are then paired in turn. */
async function pairRepeats(
  cursors: Cursor[],
  key: unknown[],
  firsts: (Row | undefined)[],
  comparison: Comparison,
): Promise<void> {
  const waiting = cursors.map(() => new Map<string, { row: Row; count: number }>())
  const offer = (row: Row | undefined, side: number): void => {
    if (!row) return
    const print = row.map((value, at) => fingerprint(value, comparison.columns[at].fields[side])).join()
    const equal = waiting[1 - side].get(print)
    if (!equal) return void waiting[side].set(print, { row, count: (waiting[side].get(print)?.count ?? 0) + 1 })
    comparison.counts.same++
    if (--equal.count === 0) waiting[1 - side].delete(print)
  }
  firsts.forEach(offer)
  while (cursors.some(cursor => cursor.isAt(key))) {
    for (const [side, cursor] of cursors.entries()) if (cursor.isAt(key)) offer(await cursor.take(), side)
    if (waiting[0].size + waiting[1].size <= MAX_WAITING_ROWS) continue
    const reason = `Over ${showCount(MAX_WAITING_ROWS)} different rows have the same key. Add a column to --key that tells them apart.`
    throw new ParquetError('LIMIT_EXCEEDED', reason)
  }
  const [before, after] = waiting.map(function* (rows): Generator<Row, undefined> {
    for (const { row, count } of rows.values()) for (let copy = 0; copy < count; copy++) yield row
  })
  for (;;) {
    const pair = [before.next().value, after.next().value]
    if (!pair[0] && !pair[1]) return
    comparison.add(pair[0], pair[1])
  }
}

/** Both cursors must be in the order of their keys. */
export async function pairByKey(cursors: Cursor[], comparison: Comparison): Promise<void> {
  const [before, after] = cursors
  while (before.row || after.row) {
    const order = !before.row ? 1 : !after.row ? -1 : compareKeys(before.key, after.key)
    const { key } = order <= 0 ? before : after
    const firsts = [order <= 0 ? await before.take() : undefined, order >= 0 ? await after.take() : undefined]
    const isRepeated = before.isAt(key) || after.isAt(key)
    comparison.repeatedKeys += +isRepeated
    if (isRepeated && order === 0) await pairRepeats(cursors, key, firsts, comparison)
    else comparison.add(firsts[0], firsts[1])
    // A key that only one input has needs no pairing.
    while (before.isAt(key)) comparison.add(await before.take(), undefined)
    while (after.isAt(key)) comparison.add(undefined, await after.take())
  }
}
