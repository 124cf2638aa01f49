import { choice, nameList, ORDER_USAGE, parseFlags, sortColumn } from './flags/arguments.js'
import { GROUP_FLAGS, GROUP_USAGE, groupOptions } from './flags/group-flags.js'
import {
  FILTER_USAGE,
  RANGE_FLAGS,
  rangeOptions,
  SOURCE_FLAGS,
  SOURCE_USAGE,
  sourceOptions,
} from './flags/read-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { FORMAT_NAMES, printTables } from './print/tables.js'

export const usage = `Usage: marquetry aggregate INPUT... [options]

Prints one row for each group of the rows of INPUT.
${INPUT_USAGE}

${GROUP_USAGE}
${FILTER_USAGE}
${ORDER_USAGE}
  --offset N       Pass over the first N groups
  --limit N        At most N groups
${SOURCE_USAGE}
  --format NAME    table (the default), jsonl or csv`

const FLAGS = {
  ...SOURCE_FLAGS,
  ...RANGE_FLAGS,
  ...GROUP_FLAGS,
  'order-by': { type: 'string', multiple: true },
  format: { type: 'string' },
} as const

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const format = choice('--format', flags.format, FORMAT_NAMES) ?? 'table'
  const { offset, limit } = rangeOptions(flags)
  const { groupBy, values } = groupOptions(flags)
  const orderBy = nameList(flags['order-by'])?.map(sortColumn)
  await withInput(positionals, sourceOptions(flags), async (input, filter) => {
    const table = await input.aggregate({ filter, groupBy, values, orderBy, offset, limit })
    await printTables(table, [table], { format })
  })
}
