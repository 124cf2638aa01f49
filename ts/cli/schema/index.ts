import { toJson } from '../../display/values.js'
import { COLUMNS_USAGE, columnList, parseFlags, UsageError } from '../flags/arguments.js'
import { KEYS_FLAGS } from '../flags/keys.js'
import { SOURCE_USAGE, sourceOptions } from '../flags/read-flags.js'
import { TABLE_FLAGS } from '../flags/table-flags.js'
import { INPUT_USAGE, withInput } from '../input.js'
import { print } from '../print/output.js'
import { schemaSection } from '../print/sections.js'
import { alignRows } from '../print/terminal.js'
import { typeScriptOf } from './typescript.js'

export const usage = `Usage: marquetry schema INPUT... [options]

Prints the columns of INPUT and their types.
${INPUT_USAGE}

  --ts             As a TypeScript module, with a defineSchema and the type of a row
  --json           As the library's schema, which convert takes with --schema
${COLUMNS_USAGE}
${SOURCE_USAGE}`

const FLAGS = {
  ts: { type: 'boolean' },
  json: { type: 'boolean' },
  columns: { type: 'string', multiple: true },
  ...TABLE_FLAGS,
  ...KEYS_FLAGS,
} as const

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (flags.ts && flags.json) throw new UsageError('Give --ts or --json, but not both.')
  const columns = columnList(flags.columns)
  await withInput(positionals, sourceOptions(flags), async input => {
    const { schema } = columns ? await input.read({ columns, limit: 0 }) : input
    if (flags.ts) return print([typeScriptOf(schema)])
    return print(flags.json ? [toJson(schema)] : alignRows(schemaSection(schema).items))
  })
}
