import { FILTER_USAGE, filterOf, parseFlags, QUERY_FLAGS } from './flags/arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './flags/keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from './flags/table-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry count INPUT... [options]

Prints the number of rows of INPUT.
${INPUT_USAGE}

${FILTER_USAGE}
${TABLE_USAGE}
${KEYS_USAGE}`

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { filter: QUERY_FLAGS.filter, ...TABLE_FLAGS, ...KEYS_FLAGS })
  const options = { filter: filterOf(flags.filter), ...tableOptions(flags), decryption: decryptionOf(flags.keys) }
  await withInput(positionals, options, async input => print([`${await input.count()}`]))
}
