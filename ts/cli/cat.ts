import type { ReadOptions, Table } from '../index.js'
import {
  COLUMNS_USAGE,
  choice,
  columnList,
  nameList,
  ORDER_USAGE,
  type Parsed,
  parseFlags,
  sortColumn,
  UsageError,
} from './flags/arguments.js'
import {
  FILTER_USAGE,
  RANGE_FLAGS,
  RANGE_USAGE,
  rangeOptions,
  SOURCE_FLAGS,
  SOURCE_USAGE,
  sourceOptions,
  TEXT_FLAGS,
  TEXT_USAGE,
  textOptions,
} from './flags/read-flags.js'
import { INPUT_USAGE, type Input, withInput } from './input.js'
import { FORMAT_NAMES, printTables } from './print/tables.js'

/** Of `cat`, `head` and `tail`, which differ in the rows that they take. */
export const rowsUsage = (
  command: string,
  rows: string,
  rangeUsage: string,
): string => `Usage: marquetry ${command} INPUT... [options]

Prints ${rows} of INPUT.
${INPUT_USAGE}

${COLUMNS_USAGE}
${FILTER_USAGE}
${rangeUsage}
${ORDER_USAGE}
${SOURCE_USAGE}
  --format NAME    table (the default), jsonl or csv
  --raw            CSV text exactly as stored: no ' before a formula
${TEXT_USAGE}
  --backend NAME   auto (the default), native, wasm or ts`

export const ROW_FLAGS = {
  columns: { type: 'string', multiple: true },
  ...SOURCE_FLAGS,
  'order-by': { type: 'string', multiple: true },
  format: { type: 'string' },
  raw: { type: 'boolean' },
  ...TEXT_FLAGS,
  backend: { type: 'string' },
} as const

export async function printRows(
  { values: flags, positionals }: Parsed<typeof ROW_FLAGS>,
  take: (input: Input, options: Pick<ReadOptions, 'filter' | 'orderBy'>) => AsyncIterable<Table>,
): Promise<void> {
  const format = choice('--format', flags.format, FORMAT_NAMES) ?? 'table'
  if (flags.raw && format !== 'csv') throw new UsageError('--raw applies only to --format csv.')
  const backend = choice('--backend', flags.backend, ['auto', 'native', 'wasm', 'ts'])
  const orderBy = nameList(flags['order-by'])?.map(sortColumn)
  const options = {
    ...sourceOptions(flags),
    ...textOptions(flags),
    columns: columnList(flags.columns),
    orderBy,
    backend,
  }
  await withInput(positionals, options, async (input, filter) =>
    printTables(await input.read({ filter, limit: 0 }), take(input, { filter, orderBy }), {
      format,
      raw: flags.raw,
      backend,
    }),
  )
}

export const usage = rowsUsage('cat', 'the rows', RANGE_USAGE)

export async function run(args: string[]): Promise<void> {
  const parsed = parseFlags(args, { ...ROW_FLAGS, ...RANGE_FLAGS })
  const range = rangeOptions(parsed.values)
  await printRows(parsed, (input, options) => input.batches({ ...options, ...range }))
}
