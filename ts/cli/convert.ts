import { stat } from 'node:fs/promises'
import { extname } from 'node:path'
import { type ConvertOptions, type ConvertSummary, convert } from '../convert/index.js'
import { AVRO_CODECS, FORMAT_NAMES } from '../convert/options.js'
import { typeName } from '../display/fields.js'
import { showCount, showSize, showText } from '../display/text.js'
import { toJson } from '../display/values.js'
import {
  byteSize,
  choice,
  columnList,
  nameList,
  type Parsed,
  parseFlags,
  periodKey,
  sortColumn,
  UsageError,
  wholeNumber,
} from './flags/arguments.js'
import { FILTER_FLAGS, filterOptions, filterOrCondition } from './flags/read-flags.js'
import { schemaOf } from './flags/schema-flag.js'
import { TABLE_FLAGS, tableOptions } from './flags/table-flags.js'
import { WRITE_FLAGS, WRITE_USAGE, writeOptions } from './flags/write-flags.js'
import { describeFailure } from './print/failure.js'
import { print } from './print/output.js'
import { withProgress } from './print/progress.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry convert INPUT... OUTPUT [options]

Converts between ${FORMAT_NAMES.join(', ')}, and prints the schema.
INPUT is a file, which may be gzipped, a folder, a glob, an s3:// prefix, or a Delta, Iceberg or Hudi table.
- stands for standard input or output.

  --from NAME, --to NAME  The formats, where the extensions do not say
  --schema a:int32,b:date The types of some columns, or a .json file with a schema
  --like FILE             The types of this Parquet file
  --columns a,b.c         Only these columns
  --where CONDITION       Only the rows that match, as in "country = 'DE' and price > 100"
  --filter JSON           The same as a filter, as in '{"country":"DE","price":{"$gt":100}}'
  --order-by a,b:desc     Order the rows, also by columns that are not written
  --version N             Of a table: a Delta version, an Iceberg snapshot id or a Hudi instant
  --as-of TIME            Of a table: its state at a time such as 2024-05-31T12:00:00Z
  --allow PLACE           A folder or URL outside a table whose files the table's log may name
  --delimiter CHAR        Of CSV; tab for a tab
  --encoding NAME         Of CSV or JSON input, as in windows-1252
  --no-header             CSV input has no row of names
  --skip-rows N           The rows of CSV input above the header
  --decimal-mark CHAR     . or , in CSV input
  --date-format PATTERN   Of dates in CSV input, such as DD/MM/YYYY
  --null TEXT             A cell of CSV input that stands for null. May be repeated
  --keep-empty-rows       Read an empty row of CSV as nulls
  --bad-lines FILE        Put the bad lines of JSON input there, and go on
  --drop-empty-rows       Leave out every row of CSV that has no value
  --raw                   CSV text exactly as it is: no ' is put before a formula, or taken off
  --avro-codec NAME       ${AVRO_CODECS.join(', ')}
  --format delta          Add to a Delta table in the folder OUTPUT, and start it if there is none
  --partition-by a,b      Add to a dataset in the folder OUTPUT, with a folder for each value.
                          ts:day derives the key day from the column ts; so do year, month, hour and minute
  --target-size SIZE      Of a dataset's files
  --overwrite             Replace the dataset's files
  --overwrite partitions  Replace only the partitions that get rows
  --replace-where TEXT    Replace the dataset's rows that match this condition, or this filter in JSON
  --json                  The report as one JSON object
${WRITE_USAGE}`

const FLAGS = {
  from: { type: 'string' },
  to: { type: 'string' },
  schema: { type: 'string' },
  like: { type: 'string' },
  columns: { type: 'string', multiple: true },
  ...FILTER_FLAGS,
  'order-by': { type: 'string', multiple: true },
  ...TABLE_FLAGS,
  delimiter: { type: 'string' },
  encoding: { type: 'string' },
  'no-header': { type: 'boolean' },
  'skip-rows': { type: 'string' },
  'decimal-mark': { type: 'string' },
  'date-format': { type: 'string' },
  null: { type: 'string', multiple: true },
  'drop-empty-rows': { type: 'boolean' },
  'keep-empty-rows': { type: 'boolean' },
  raw: { type: 'boolean' },
  'bad-lines': { type: 'string' },
  'avro-codec': { type: 'string' },
  format: { type: 'string' },
  'partition-by': { type: 'string', multiple: true },
  'target-size': { type: 'string' },
  overwrite: { type: 'boolean' },
  'replace-where': { type: 'string', multiple: true },
  json: { type: 'boolean' },
  ...WRITE_FLAGS,
} as const

/** `--overwrite` may stand alone, so the word after it is its value only if the input and the output are named besides. */
function parseArguments(given: string[]): Parsed<typeof FLAGS> & { overwritesPartitions: boolean } {
  const args = given.flatMap(arg => (arg === '--overwrite=partitions' ? arg.split('=') : [arg]))
  const parsed = parseFlags(args, FLAGS)
  const position = args.indexOf('--overwrite') + 1
  const overwritesPartitions = position > 0 && args[position] === 'partitions' && parsed.positionals.length > 2
  return { ...(overwritesPartitions ? parseFlags(args.toSpliced(position, 1), FLAGS) : parsed), overwritesPartitions }
}

const convertOptions = async (flags: Parsed<typeof FLAGS>['values']): Promise<ConvertOptions> => ({
  ...writeOptions(flags),
  from: choice('--from', flags.from, FORMAT_NAMES),
  to: choice('--to', flags.to, FORMAT_NAMES),
  schema: await schemaOf(flags.schema),
  like: flags.like,
  columns: columnList(flags.columns),
  ...filterOptions(flags),
  orderBy: nameList(flags['order-by'])?.map(sortColumn),
  ...tableOptions(flags),
  delimiter: flags.delimiter?.replace(/^(tab|\\t)$/, '\t'),
  encoding: flags.encoding,
  header: !flags['no-header'],
  skipRows: wholeNumber('--skip-rows', flags['skip-rows']),
  decimalMark: choice('--decimal-mark', flags['decimal-mark'], ['.', ',']),
  dateFormat: flags['date-format'],
  nullValues: flags.null,
  keepEmptyRows: flags['drop-empty-rows'] ? false : flags['keep-empty-rows'],
  raw: flags.raw,
  badLines: flags['bad-lines'],
  avroCodec: choice('--avro-codec', flags['avro-codec'], AVRO_CODECS),
  format: choice('--format', flags.format, ['delta']),
  partitionBy: nameList(flags['partition-by'])?.map(periodKey),
  targetFileBytes: byteSize('--target-size', flags['target-size']),
  overwrite: flags.overwrite,
  replaceWhere: filterOrCondition('--replace-where', flags['replace-where']),
})

const reportLines = ({ from, to, schema, rows, bytes, notes }: ConvertSummary): string[] => [
  ...alignRows([['column', 'type'], ...schema.fields.map(field => [showText(field.name), typeName(field)])]),
  '',
  ...notes.map(describeFailure),
  `${showCount(rows)} ${rows === 1 ? 'row' : 'rows'} from ${from} to ${to}, ${showSize(bytes)}`,
]

/** An interrupt aborts the work, so that its temporary file goes too, and then ends the process. */
async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupt = new AbortController()
  const abort = (name: string): void => interrupt.abort(name)
  process.once('SIGINT', abort).once('SIGTERM', abort)
  try {
    return await work(interrupt.signal)
  } finally {
    process.off('SIGINT', abort).off('SIGTERM', abort)
    if (interrupt.signal.aborted) process.kill(process.pid, interrupt.signal.reason)
  }
}

/** With the output left out, as in `convert *.csv`, the shell would put an input in its place. */
async function refuseForgottenOutput(inputs: string[], output: string): Promise<void> {
  const isLikeInputs = inputs.length > 1 && inputs.some(input => extname(input) === extname(output))
  if (!isLikeInputs || inputs.includes(output) || !(await stat(output).catch(() => undefined))?.isFile()) return
  throw new UsageError(`${showText(output)} exists, and may be meant as an input. Name an output, or pass --overwrite.`)
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals, overwritesPartitions } = parseArguments(args)
  if (positionals.length < 2)
    throw new UsageError(`Expected an input and an output, but received ${positionals.length} names.`)
  const [inputs, output] = [positionals.slice(0, -1), positionals[positionals.length - 1]]
  if (!flags.overwrite) await refuseForgottenOutput(inputs, output)
  const sources = inputs.map(input => (input === '-' ? process.stdin : input))
  if (inputs.includes('-') && process.stdin.isTTY)
    throw new UsageError('Standard input is a terminal. Pipe a file in, or name one.')
  const options = await convertOptions(flags)
  if (overwritesPartitions) options.overwrite = 'partitions'
  const isTerminal = output === '-' && process.stdout.isTTY
  if (isTerminal && (options.raw || !/^(csv|tsv|json)/.test(options.to ?? '')))
    throw new UsageError(
      'Standard output is a terminal. Redirect it, or choose a text format with --to, without --raw.',
    )
  const summary = await untilInterrupted(signal =>
    withProgress(show =>
      convert(sources.length > 1 ? sources : sources[0], output === '-' ? process.stdout : output, {
        ...options,
        signal,
        onProgress: isTerminal ? undefined : ({ pass, share }) => show(share, pass > 1 ? `pass ${pass}` : ''),
      }),
    ),
  )
  const lines = flags.json ? [toJson(summary)] : reportLines(summary)
  if (output === '-') console.error('%s', lines.join('\n'))
  else await print(lines)
}
