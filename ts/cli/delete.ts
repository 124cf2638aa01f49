import { counted } from '../display/text.js'
import { toJson } from '../display/values.js'
import { type DeleteReport, deleteRows } from '../index.js'
import { filterOf, parseFlags, QUERY_FLAGS, UsageError } from './flags/arguments.js'
import { decryptionOf, encryptionOf, REKEY_FLAGS, REKEY_USAGE } from './flags/keys.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry delete FOLDER --filter JSON [options]

Removes the rows that match from the dataset or Delta table in FOLDER, in one commit. Only the files that hold such rows are written again.

  --filter JSON           The rows to remove, as in '{"user_id":54321}'
  --dry-run               Count them, and change nothing
  --json                  The report as one JSON object
${REKEY_USAGE}`

const FLAGS = {
  filter: QUERY_FLAGS.filter,
  'dry-run': { type: 'boolean' },
  json: { type: 'boolean' },
  ...REKEY_FLAGS,
} as const

const reportLine = ({ rows, files, dryRun }: DeleteReport): string =>
  `${dryRun ? 'Would delete' : 'Deleted'} ${counted(rows, 'row')} from ${counted(files, 'file')}.`

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 1) throw new UsageError(`Expected one folder, but received ${positionals.length}.`)
  const filter = filterOf(flags.filter)
  if (!filter) throw new UsageError('Say which rows to delete with --filter.')
  const report = await deleteRows(positionals[0], filter, {
    dryRun: flags['dry-run'],
    decryption: decryptionOf(flags.keys),
    encryption: encryptionOf(flags.encrypt),
    dropEncryption: flags['drop-encryption'],
  })
  await print([flags.json ? toJson(report) : reportLine(report)])
}
