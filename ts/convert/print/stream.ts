// Tables as a stream of text. With the addon, ranges of rows are printed side by side while earlier ones are written.
import { primitivesOf } from '../../format/fields.js'
import { ignore } from '../../support/promises.js'
import { sliceChunk } from '../../table/slice.js'
import type { Table } from '../../table/table.js'
import type { ConvertOptions, Part } from '../format.js'
import { loadTextKernels } from '../text-kernels.js'
import { PrintJobs, suitsAddon } from './job.js'
import { type Layout, type RowRange, spellRows } from './rows.js'

/** Text of this size is still in the processor's cache when it is written. */
const PART_BYTES = 2 ** 20
/** A job costs some time for each leaf, so wide tables get larger ones. */
const PART_BYTES_PER_LEAF = 2 ** 12
const MAX_PART_BYTES = 2 ** 23
const BYTES_AHEAD = 2 ** 25
const GUESSED_VALUE_BYTES = 64

/** Cuts the rows wherever a chunk of any column ends. */
function* rangesOf(table: Table): Generator<RowRange> {
  const columns = table.columnNames.map((_, index) => table.column(index))
  const cursors = columns.map(({ chunks }) => ({ chunks, index: 0, slot: 0 }))
  for (let row = 0; row < table.numRows; ) {
    let end = table.numRows - row
    for (const cursor of cursors) {
      while (cursor.slot === cursor.chunks[cursor.index].length) [cursor.index, cursor.slot] = [cursor.index + 1, 0]
      end = Math.min(end, cursor.chunks[cursor.index].length - cursor.slot)
    }
    const chunks = cursors.map(({ chunks, index, slot }) => sliceChunk(chunks[index], slot, slot + end))
    yield { columns, chunks, start: 0, end }
    for (const cursor of cursors) cursor.slot += end
    row += end
  }
}

/** Takes up to `count` items ahead, but never holds one back to wait for the next. A failure keeps its place. */
async function* takeAhead<T>(items: AsyncGenerator<T>, count: () => number): AsyncGenerator<T> {
  const steps: Promise<IteratorResult<T>>[] = []
  try {
    for (;;) {
      while (steps.length < count()) {
        steps.push(items.next())
        steps.at(-1)?.catch(ignore)
      }
      const step = await (steps.shift() as Promise<IteratorResult<T>>)
      if (step.done) return
      yield step.value
    }
  } finally {
    // Not awaited, since the next item may be long in coming.
    items.return(undefined).catch(ignore)
  }
}

async function* printInAddon(
  tables: AsyncIterable<Table> | Table[],
  layout: Layout,
  jobs: PrintJobs,
  threads: number,
): AsyncGenerator<Part> {
  let [partBytes, rowBytes] = [0, 0]
  const jobsAhead = (): number =>
    partBytes === 0 ? 1 : Math.min(2 * threads + 2, Math.ceil(BYTES_AHEAD / Math.max(partBytes, rowBytes)))
  /** Starts a job for as many rows as are likely to make one part. */
  function start(range: RowRange) {
    if (partBytes === 0) {
      const leafCount = range.columns.flatMap(({ field }) => primitivesOf(field)).length
      partBytes = Math.min(Math.max(PART_BYTES, leafCount * PART_BYTES_PER_LEAF), MAX_PART_BYTES)
      rowBytes = GUESSED_VALUE_BYTES * (leafCount + 1)
    }
    const end = Math.min(range.end, range.start + Math.ceil((0.8 * partBytes) / rowBytes))
    const printed = jobs.print({ ...range, end }, partBytes)
    printed.then(({ rowCount, text }) => (rowBytes = text.length / rowCount || rowBytes), ignore)
    return { range: { ...range, end }, printed }
  }
  async function* startAll() {
    for await (const table of tables) {
      for (const range of rangesOf(table)) {
        while (range.start < range.end) {
          const job = start(range)
          range.start = job.range.end
          yield job
        }
      }
    }
  }
  for await (let { range, printed } of takeAhead(startAll(), jobsAhead)) {
    for (;;) {
      const { rowCount, isDeclined, text } = await printed
      if (rowCount > 0) yield text
      range = { ...range, start: range.start + rowCount }
      if (isDeclined) yield* spellRows(range, layout)
      if (isDeclined || range.start === range.end) break
      printed = start(range).printed
    }
  }
}

/** No part is empty. */
export async function* printRows(
  tables: AsyncIterable<Table> | Table[],
  layout: Layout,
  options: ConvertOptions,
): AsyncGenerator<Part> {
  const kernels = suitsAddon(layout) && (await loadTextKernels(options))
  if (kernels) return yield* printInAddon(tables, layout, new PrintJobs(kernels, layout), kernels.threads)
  for await (const table of tables) for (const range of rangesOf(table)) yield* spellRows(range, layout)
}
