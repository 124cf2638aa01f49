import {
  choice,
  nameList,
  ORDER_USAGE,
  parseFlags,
  QUERY_FLAGS,
  QUERY_USAGE,
  queryOptions,
  sortColumn,
  UsageError,
} from './flags/arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './flags/keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from './flags/table-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { FORMAT_NAMES, printTables } from './print/tables.js'

export const usage = `Usage: marquetry cat INPUT... [options]

Prints the rows of INPUT.
${INPUT_USAGE}

${QUERY_USAGE}
${ORDER_USAGE}
${TABLE_USAGE}
${KEYS_USAGE}
  --format NAME    table (the default), jsonl or csv
  --raw            CSV text exactly as stored: no ' before a formula
  --binary string  Read unmarked bytes as text
  --string bytes   Read text as bytes, for text that is not UTF-8
  --backend NAME   auto (the default), native, wasm or ts`

const FLAGS = {
  ...QUERY_FLAGS,
  ...TABLE_FLAGS,
  ...KEYS_FLAGS,
  'order-by': { type: 'string', multiple: true },
  format: { type: 'string' },
  raw: { type: 'boolean' },
  binary: { type: 'string' },
  string: { type: 'string' },
  backend: { type: 'string' },
} as const

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const format = choice('--format', flags.format, FORMAT_NAMES) ?? 'table'
  if (flags.raw && format !== 'csv') throw new UsageError('--raw applies only to --format csv.')
  const options = {
    ...queryOptions(flags),
    orderBy: nameList(flags['order-by'])?.map(sortColumn),
    binary: choice('--binary', flags.binary, ['bytes', 'string']),
    string: choice('--string', flags.string, ['string', 'bytes']),
    backend: choice('--backend', flags.backend, ['auto', 'native', 'wasm', 'ts']),
  }
  await withInput(
    positionals,
    { ...options, ...tableOptions(flags), decryption: decryptionOf(flags.keys) },
    async input =>
      printTables(await input.read({ limit: 0 }), input.batches(), {
        format,
        raw: flags.raw,
        backend: options.backend,
      }),
  )
}
