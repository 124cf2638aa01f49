import { counted } from '../display/text.js'
import { toJson } from '../display/values.js'
import { type DeleteReport, deleteRows, type Filter, openDataset } from '../index.js'
import { parseFlags, UsageError } from './flags/arguments.js'
import { decryptionOf, encryptionOf, REKEY_FLAGS, REKEY_USAGE } from './flags/keys.js'
import { FILTER_FLAGS, filterOptions } from './flags/read-flags.js'
import { filterFor, type InputOptions } from './input.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry delete FOLDER --where CONDITION [options]

Removes the rows that match from the dataset or Delta table in FOLDER, in one commit. Only the files that hold such rows are written again.

  --where CONDITION       The rows to remove, as in "user_id = 54321"
  --filter JSON           The same as a filter, as in '{"user_id":54321}'
  --dry-run               Count them, and change nothing
  --json                  The report as one JSON object
${REKEY_USAGE}`

const FLAGS = {
  ...FILTER_FLAGS,
  'dry-run': { type: 'boolean' },
  json: { type: 'boolean' },
  ...REKEY_FLAGS,
} as const

const reportLine = ({ rows, files, dryRun }: DeleteReport): string =>
  `${dryRun ? 'Would delete' : 'Deleted'} ${counted(rows, 'row')} from ${counted(files, 'file')}.`

/** Every footer is read, as for the deletion itself, so that both see the same columns. */
async function filterIn(folder: string, { where, ...options }: InputOptions): Promise<Filter | undefined> {
  const dataset = await openDataset(folder, options)
  await dataset.close()
  return filterFor(dataset, { where })
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 1) throw new UsageError(`Expected one folder, but received ${positionals.length}.`)
  const { filter: given, where } = filterOptions(flags)
  const decryption = decryptionOf(flags.keys)
  const filter = where === undefined ? given : await filterIn(positionals[0], { where, decryption })
  if (!filter) throw new UsageError('Say which rows to delete with --where or --filter.')
  const report = await deleteRows(positionals[0], filter, {
    dryRun: flags['dry-run'],
    decryption,
    encryption: encryptionOf(flags.encrypt),
    dropEncryption: flags['drop-encryption'],
  })
  await print([flags.json ? toJson(report) : reportLine(report)])
}
