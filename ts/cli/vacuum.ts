import { counted, showSize, showText } from '../display/text.js'
import { toJson } from '../display/values.js'
import { type VacuumReport, vacuum } from '../index.js'
import { parseFlags, UsageError, wholeNumber } from './flags/arguments.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry vacuum FOLDER [options]

Deletes the files of the Delta table in FOLDER that no version within its retention needs.

  --dry-run               List them, and delete nothing
  --retention-hours N     How long a file stays after it has left the table. By default what the table says, or 168
  --force                 Allow less than that. Only while nothing else reads or writes the table
  --json                  The report as one JSON object`

const FLAGS = {
  'dry-run': { type: 'boolean' },
  'retention-hours': { type: 'string' },
  force: { type: 'boolean' },
  json: { type: 'boolean' },
} as const

const reportLines = ({ files, bytes, retentionHours, dryRun }: VacuumReport): string[] => [
  ...(dryRun ? files.map(path => showText(path)) : []),
  `${dryRun ? 'Would delete' : 'Deleted'} ${counted(files.length, 'file')}, ${showSize(bytes)}. The retention is ${counted(retentionHours, 'hour')}.`,
]

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 1) throw new UsageError(`Expected one folder, but received ${positionals.length}.`)
  const report = await vacuum(positionals[0], {
    dryRun: flags['dry-run'],
    retentionHours: wholeNumber('--retention-hours', flags['retention-hours']),
    force: flags.force,
  })
  await print(flags.json ? [toJson(report)] : reportLines(report))
}
