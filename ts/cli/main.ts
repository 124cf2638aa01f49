#!/usr/bin/env node
import { VERSION } from '../support/version.js'
import { choicesFor, UsageError } from './flags/arguments.js'
import { conditionErrorIn, failureLines } from './print/failure.js'
import { isClosedPipe, print } from './print/output.js'
import { alignRows } from './print/terminal.js'

interface Command {
  summary: string
  /** The exit status of a failure, where 1 has another meaning. */
  failureStatus?: number
  load(): Promise<{ usage: string; run(args: string[]): Promise<void> }>
}

const COMMANDS = new Map<string, Command>([
  ['cat', { summary: 'Print rows as a table, JSON lines or CSV', load: () => import('./cat.js') }],
  ['head', { summary: 'Print the first rows', load: async () => (await import('./ends.js')).head }],
  ['tail', { summary: 'Print the last rows', load: async () => (await import('./ends.js')).tail }],
  [
    'schema',
    { summary: 'Print the columns and their types, also as TypeScript', load: () => import('./schema/index.js') },
  ],
  ['stats', { summary: 'Show the nulls, range and spread of each column', load: () => import('./stats.js') }],
  [
    'diff',
    { summary: 'Compare the columns and rows of two inputs', failureStatus: 2, load: () => import('./diff/index.js') },
  ],
  ['count', { summary: 'Print the number of rows', load: () => import('./count.js') }],
  ['aggregate', { summary: 'Count, sum and average by group', load: () => import('./aggregate.js') }],
  ['inspect', { summary: 'Show the schema, row groups, sizes and statistics', load: () => import('./inspect.js') }],
  ['explain', { summary: 'Show what a filter skips, and why', load: () => import('./explain.js') }],
  ['history', { summary: 'List the versions of a Delta, Iceberg or Hudi table', load: () => import('./history.js') }],
  ['convert', { summary: 'Convert between Parquet, CSV, JSON, Avro and Arrow', load: () => import('./convert.js') }],
  ['compact', { summary: 'Merge the small files of a folder', load: () => import('./compact.js') }],
  ['delete', { summary: 'Remove the rows that match a filter from a folder', load: () => import('./delete.js') }],
  ['vacuum', { summary: 'Delete the files that a Delta table no longer needs', load: () => import('./vacuum.js') }],
  ['demo', { summary: 'Read a sample, then write and search a million orders', load: () => import('./demo.js') }],
  ['view', { summary: 'Browse data in a local web page', load: () => import('./view/command.js') }],
])

const USAGE = [
  'Usage: marquetry COMMAND [options]',
  '',
  ...alignRows([...COMMANDS].map(([name, { summary }]) => [`  ${name}`, summary])),
  '',
  'marquetry COMMAND --help lists the options of a command; marquetry --version prints the version.',
]

const isHelp = (arg: string): boolean => arg === '--help' || arg === '-h'

async function main([name = '--help', ...args]: string[]): Promise<void> {
  if (isHelp(name)) return print(USAGE)
  if (name === '--version') return print([VERSION])
  const command = await COMMANDS.get(name)?.load()
  if (!command) {
    throw new UsageError(
      `There is no command ${JSON.stringify(name)}. ${choicesFor(name, [...COMMANDS.keys()], 'The commands are')}`,
    )
  }
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  return flags.some(isHelp) ? print([command.usage]) : command.run(args)
}

main(process.argv.slice(2)).catch(error => {
  if (isClosedPipe(error)) return
  console.error('marquetry: %s', failureLines(error).join('\n'))
  process.exitCode =
    error instanceof UsageError || conditionErrorIn(error) ? 2 : (COMMANDS.get(process.argv[2])?.failureStatus ?? 1)
})
