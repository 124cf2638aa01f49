import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import { linesOf } from '../display/lines.js'
import { escapeControls, showCount, showSize, showText } from '../display/text.js'
import { toJson } from '../display/values.js'
import { type BackendName, backends, type Row, readTable } from '../index.js'
import { bestOf, type Comparison, compareLayouts, ORDER_COUNT } from './demo-orders.js'
import { parseFlags, UsageError } from './flags/arguments.js'
import { tableFormat } from './print/formats.js'
import { print } from './print/output.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry demo [options]

Reads a bundled sample on each back end that loads, and checks that they agree. Then writes a million
orders, and measures what columns, codecs and sorting are worth.

  --json  The results as one JSON object`

const SAMPLE = fileURLToPath(new URL('../../samples/orders.parquet', import.meta.url))
const SHOWN_ROWS = 5
const RUNS = 10

async function measure(backend: BackendName): Promise<{ milliseconds: number; rows: Row[] }> {
  const { milliseconds, result } = await bestOf(RUNS, () => readTable(SAMPLE, { backend }))
  return { milliseconds, rows: result.toRows() }
}

function comparisonLines(comparisons: Comparison[]): string[] {
  const rows = comparisons.flatMap(({ title, steps }) => [
    [title],
    ...steps.map(step => [
      `  ${step.label}`,
      `${step.milliseconds.toFixed(1)} ms`,
      showSize(step.bytes),
      `${showCount(step.rows)} rows`,
    ]),
  ])
  return alignRows(rows, [false, true, true, true])
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { json: { type: 'boolean' } })
  if (positionals.length > 0) throw new UsageError('demo reads its own sample. Use cat or inspect for another file.')

  const results: { name: BackendName; loaded: boolean; reason?: string; milliseconds?: number }[] = []
  let first: { name: BackendName; rows: Row[] } | undefined
  for (const status of await backends()) {
    const { milliseconds, rows } = status.loaded ? await measure(status.name) : {}
    results.push({ ...status, milliseconds })
    if (!rows) continue
    first ??= { name: status.name, rows }
    if (!isDeepStrictEqual(rows, first.rows)) {
      throw new Error(`The ${first.name} and ${status.name} back ends read different values from ${SAMPLE}.`)
    }
  }
  const head = await readTable(SAMPLE, { limit: SHOWN_ROWS })
  const numRows = first?.rows.length ?? 0
  if (flags.json) return print([toJson({ file: SAMPLE, numRows, backends: results, orders: await compareLayouts() })])

  const format = tableFormat(head.schema.fields)
  const loadedCount = results.filter(result => result.loaded).length
  const timings = results.map(({ name, milliseconds, reason = '' }) => [
    `  ${name}`,
    milliseconds === undefined ? `did not load: ${escapeControls(reason)}` : `${milliseconds.toFixed(2)} ms`,
  ])
  await print([
    `${showText(SAMPLE)} holds ${showCount(numRows)} invented orders. The first ${SHOWN_ROWS}:`,
    '',
    ...format.header(head),
    ...linesOf(head, format),
    '',
    `readTable() of the whole file, best of ${RUNS}:`,
    ...alignRows(timings),
    '',
    loadedCount > 1 ? `The ${loadedCount} back ends that loaded agree on every value.` : 'Only one back end loaded.',
    '',
    `Now ${showCount(ORDER_COUNT)} orders, written from JavaScript arrays to a temporary folder and read back:`,
    '',
  ])
  await print([
    ...comparisonLines(await compareLayouts()),
    '',
    'Try a file of your own: marquetry inspect FILE, or marquetry cat FILE --limit 10',
  ])
}
