import { showText } from '../display/text.js'
import { openDataset, stringify } from '../index.js'
import { choice, parseFlags, UsageError, wholeNumber } from './flags/arguments.js'
import { ALLOW_USAGE, TABLE_FLAGS } from './flags/table-flags.js'
import { print } from './print/output.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry history TABLE [options]

Lists the versions of a Delta, Iceberg or Hudi table, newest first.

  --limit N        At most N versions
  --format NAME    table (the default), or jsonl with all that the writer recorded
${ALLOW_USAGE}`

const FLAGS = { limit: { type: 'string' }, format: { type: 'string' }, allow: TABLE_FLAGS.allow } as const

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 1) throw new UsageError('Expected one table.')
  const format = choice('--format', flags.format, ['table', 'jsonl'])
  const limit = wholeNumber('--limit', flags.limit)
  const dataset = await openDataset(positionals[0], { allowedLocations: flags.allow })
  const versions = await dataset.history({ limit }).finally(() => dataset.close())
  if (format === 'jsonl') return print(versions.map(version => stringify(version)))
  const rows = versions.map(({ version, timestamp, operation = '' }) => [
    String(version),
    timestamp?.toISOString() ?? '',
    showText(operation),
  ])
  await print(alignRows([['version', 'time', 'operation'], ...rows], [true]))
}
