import {
  choice,
  FILTER_USAGE,
  nameList,
  ORDER_USAGE,
  parseFlags,
  QUERY_FLAGS,
  queryOptions,
  sortColumn,
} from './flags/arguments.js'
import { GROUP_FLAGS, GROUP_USAGE, groupOptions } from './flags/group-flags.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './flags/keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from './flags/table-flags.js'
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
${TABLE_USAGE}
${KEYS_USAGE}
  --format NAME    table (the default), jsonl or csv`

const { columns: _, ...ROW_FLAGS } = QUERY_FLAGS

const FLAGS = {
  ...ROW_FLAGS,
  ...TABLE_FLAGS,
  ...KEYS_FLAGS,
  ...GROUP_FLAGS,
  'order-by': { type: 'string', multiple: true },
  format: { type: 'string' },
} as const

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const format = choice('--format', flags.format, FORMAT_NAMES) ?? 'table'
  const { filter, offset, limit } = queryOptions(flags)
  const { groupBy, values } = groupOptions(flags)
  const orderBy = nameList(flags['order-by'])?.map(sortColumn)
  await withInput(
    positionals,
    { filter, ...tableOptions(flags), decryption: decryptionOf(flags.keys) },
    async input => {
      const table = await input.aggregate({ groupBy, values, orderBy, offset, limit })
      await printTables(table, [table], { format })
    },
  )
}
