import { quote } from '../../display/text.js'
import type { TextOptions } from '../../display/where/operands.js'
import type { Field, Filter } from '../../index.js'
import { suggest } from '../../support/suggest.js'
import { nameList, parseFlags, UsageError, wholeNumber } from '../flags/arguments.js'
import { KEYS_FLAGS, KEYS_USAGE } from '../flags/keys.js'
import { FILTER_FLAGS, FILTER_USAGE, sourceOptions, TEXT_FLAGS, TEXT_USAGE, textOptions } from '../flags/read-flags.js'
import { ALLOW_USAGE, TABLE_FLAGS } from '../flags/table-flags.js'
import { type Input, withInput } from '../input.js'
import { print } from '../print/output.js'
import { columnChanges, sharedColumns } from './columns.js'
import { type Findings, reportJson, reportLines } from './report.js'
import { Comparison, Cursor, pairByKey, pairByPosition } from './rows.js'
import { comparableWith, rankersOf } from './values.js'

const DEFAULT_DIFFERENCES = 10
const BATCH_ROWS = 2 ** 16

export const usage = `Usage: marquetry diff OLD NEW [options]

Compares the columns and rows of two inputs. Each is a file, a URL, - for standard input, a folder, a glob or a table.
The exit status is 0 if the rows are the same, 1 if they differ, and 2 for a failure.

  --key a,b        Pair the rows by these columns, and not by position
  --columns a,b    Compare only these columns
${FILTER_USAGE}
  -n, --limit N    How many differences to show; ${DEFAULT_DIFFERENCES} by default. All are counted
  --old-version N  The version of the table OLD
  --new-version N  The version of the table NEW
${ALLOW_USAGE}
${KEYS_USAGE}
${TEXT_USAGE}
  --json           The report as one JSON object, with no value shortened`

const FLAGS = {
  key: { type: 'string', multiple: true },
  columns: { type: 'string', multiple: true },
  ...FILTER_FLAGS,
  limit: { type: 'string', short: 'n' },
  'old-version': { type: 'string' },
  'new-version': { type: 'string' },
  allow: TABLE_FLAGS.allow,
  ...KEYS_FLAGS,
  ...TEXT_FLAGS,
  json: { type: 'boolean' },
} as const

interface Side {
  input: Input
  filter: Filter | undefined
}

interface Request extends TextOptions {
  keyNames: string[]
  columnNames: string[] | undefined
  limit: number
}

function requireColumns(wanted: string[], columns: { name: string }[], place: string): void {
  const names = columns.map(({ name }) => name)
  const missing = wanted.find(name => !names.includes(name))
  if (missing !== undefined)
    throw new UsageError(`There is no column ${quote(missing)} ${place}. ${suggest(missing, names)}`)
}

function refuseRepeatedKeys(keyNames: string[], fields: Field[]): void {
  const repeated = keyNames.find(key => fields.filter(({ name }) => name === key).length > 1)
  if (repeated !== undefined)
    throw new UsageError(`Several columns are named ${quote(repeated)}, so it cannot be a key.`)
}

async function pairRows(sides: Side[], keys: number[], comparison: Comparison, options: TextOptions): Promise<void> {
  const { columns } = comparison
  const rankers = keys.map(key => rankersOf(columns[key].fields, options))
  const streams = sides.map(({ input, filter }, side) =>
    input.batches({
      filter,
      columns: columns.map(({ positions }) => positions[side]),
      orderBy: keys.length > 0 ? keys.map(key => columns[key].name) : undefined,
      batchRows: BATCH_ROWS,
    }),
  )
  try {
    const cursors = streams.map(
      (stream, side) => new Cursor(stream, row => keys.map((key, at) => rankers[at][side](row[key]))),
    )
    await Promise.all(cursors.map(cursor => cursor.take()))
    await (keys.length > 0 ? pairByKey : pairByPosition)(cursors, comparison)
  } finally {
    await Promise.all(streams.map(stream => stream.return(undefined)))
  }
}

async function compare(sides: Side[], { keyNames, columnNames, limit, ...options }: Request): Promise<Findings> {
  const [before, after] = sides.map(({ input }) => input.schema.fields)
  const isChosen = ({ name }: Pick<Field, 'name'>): boolean =>
    !columnNames || columnNames.includes(name) || keyNames.includes(name)
  const shared = sharedColumns(before, after)
  requireColumns(columnNames ?? [], [...before, ...after], 'in either input')
  requireColumns(keyNames, shared, 'that both inputs have')
  for (const fields of [before, after]) refuseRepeatedKeys(keyNames, fields)
  const changes = columnChanges(before.filter(isChosen), after.filter(isChosen))
  const columns = shared.filter(isChosen).map(({ fields, ...column }) => ({
    ...column,
    fields: fields.map((field, side) => comparableWith(field, fields[1 - side])),
  }))
  const keys = keyNames.map(name => columns.findIndex(column => column.name === name))
  const comparison = new Comparison(columns, limit)
  if (columns.length === 0 && changes.length > 0) {
    // Without a column in common, no row has a counterpart.
    const [removed, added] = await Promise.all(sides.map(({ input, filter }) => input.count({ filter })))
    Object.assign(comparison.counts, { removed, added })
  } else await pairRows(sides, keys, comparison, options)
  const { changed, removed, added } = comparison.counts
  const differs =
    changed + removed + added > 0 || changes.some(({ change }) => change === 'added' || change === 'removed')
  return { differs, changes, comparison, keys }
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  if (positionals.length !== 2)
    throw new UsageError(`Expected two inputs, but received ${positionals.length}. Put a glob in quotes.`)
  if (positionals.every(name => name === '-')) throw new UsageError('Only one input can be standard input.')
  const request = {
    keyNames: nameList(flags.key) ?? [],
    columnNames: nameList(flags.columns),
    limit: wholeNumber('-n', flags.limit) ?? DEFAULT_DIFFERENCES,
    ...textOptions(flags),
  }
  const withSide = (name: string, version: string | undefined, use: (side: Side) => Promise<void>): Promise<void> =>
    withInput([name], { ...sourceOptions({ ...flags, version }), ...textOptions(flags) }, (input, filter) =>
      use({ input, filter }),
    )
  await withSide(positionals[0], flags['old-version'], before =>
    withSide(positionals[1], flags['new-version'], async after => {
      const findings = await compare([before, after], request)
      // Before the report, whose reader may close the pipe.
      process.exitCode = +findings.differs
      await print(flags.json ? [reportJson(findings)] : reportLines(findings))
    }),
  )
}
