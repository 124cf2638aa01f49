import { parseFlags } from './flags/arguments.js'
import { FILTER_USAGE, SOURCE_FLAGS, SOURCE_USAGE, sourceOptions } from './flags/read-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry count INPUT... [options]

Prints the number of rows of INPUT.
${INPUT_USAGE}

${FILTER_USAGE}
${SOURCE_USAGE}`

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, SOURCE_FLAGS)
  await withInput(positionals, sourceOptions(flags), async (input, filter) =>
    print([`${await input.count({ filter })}`]),
  )
}
