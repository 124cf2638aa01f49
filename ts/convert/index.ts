import { stat } from 'node:fs/promises'
import { throwawayKeys } from '../encryption/throwaway.js'
import { PANDAS_KEY } from '../format/footer.js'
import type { Destination, Schema } from '../index.js'
import { openScratchFile } from '../io/file-sink.js'
import { invalidArgument, ParquetError, placed } from '../support/errors.js'
import { isPlainObject } from '../support/validate.js'
import { guard } from '../write/api.js'
import { planIndex } from '../write/metadata/index-column.js'
import { checkWriteOptions } from '../write/options.js'
import { withoutValues } from '../write/redact.js'
import { resolveFields } from '../write/schema/fields.js'
import type { ReadContext, Rows } from './format.js'
import { loadWriter, outputFormat } from './formats.js'
import { isPath, type Resources } from './input.js'
import { CONVERT_RULES, type ConvertOptions, type FormatName, isDataset } from './options.js'
import { type Written, writeBytes, writeFile, writeFolder } from './output.js'
import { refuseOverlap } from './overlap.js'
import { refuseMisspelt } from './overrides.js'
import {
  notesOn,
  type OpenSource,
  openScratchParquet,
  type ParquetInput,
  pandasOf,
  rowsOfParquet,
  schemaLike,
  select,
  withInherited,
} from './parquet.js'
import { type ConvertSource, openConvertSource } from './source.js'

export type { ConvertProgress } from './options.js'
export type { ConvertOptions, ConvertSource, FormatName }

export interface ConvertSummary extends Written {
  from: FormatName
  to: FormatName
  schema: Schema
  /** What was decided on your behalf, as sentences. */
  notes: string[]
}

type Result = Omit<ConvertSummary, 'from' | 'to'>

interface Job {
  source: OpenSource
  options: ConvertOptions
  resources: Resources
  /** The names that later steps use, if they may leave some columns out. */
  needed?: string[]
  setAside?: ReadContext['setAside']
}

type ParquetJob = Job & { source: { parquet: ParquetInput } }

/** The options that change the rows, in the order in which they apply. */
const STEPS = ['schema', 'filter', 'orderBy', 'columns', 'sortBy'] as const
type Step = (typeof STEPS)[number]

/** They spell a time out, which needs no unit. */
const TEXT_FORMATS: FormatName[] = ['csv', 'tsv', 'jsonl', 'json']

const isSelecting = ({ columns, filter, where, orderBy }: ConvertOptions): boolean =>
  (columns ?? filter ?? where ?? orderBy) !== undefined

const namesIn = (filter: object): string[] =>
  Object.entries(filter).flatMap(([key, inner]) =>
    key.startsWith('$') ? [inner].flat().filter(isPlainObject).flatMap(namesIn) : key,
  )

function neededNames({ columns, filter = {}, where, orderBy = [] }: ConvertOptions): string[] | undefined {
  if (where !== undefined || !columns?.every(column => typeof column === 'string')) return undefined
  return [...columns, ...namesIn(filter), ...orderBy.map(key => (typeof key === 'string' ? key : key.column))]
}

const without = (options: ConvertOptions, steps: readonly Step[]): ConvertOptions =>
  Object.fromEntries(Object.entries(options).filter(([key]) => !steps.includes(key as Step)))

async function intoScratch(
  { options, resources }: Job,
  rows: Rows,
  settings: ConvertOptions,
): Promise<Written & { parquet: ParquetInput }> {
  const { signal, backend, threads, sortBytes, tempFolder } = options
  const scratch = await openScratchFile(tempFolder)
  resources.push(scratch)
  const { encryption, decryption } = ((options.decryption ?? options.encryption) && throwawayKeys()) ?? {}
  const stream = new WritableStream({ write: scratch.sink.write })
  const written = await writeFile(stream, rows, {
    signal,
    backend,
    threads,
    sortBytes,
    tempFolder,
    encryption,
    ...settings,
  })
  return { ...written, parquet: await openScratchParquet(scratch, { ...options, decryption }) }
}

async function toParquet<T extends Written>(
  job: Job,
  canStartOver: boolean,
  write: (rows: Rows) => Promise<T>,
): Promise<T & Result> {
  const { source, options } = job
  const finish = async (rows: Rows): Promise<T & Result> => {
    if (options.like === undefined) refuseMisspelt(rows, options.schema)
    const schema = { fields: resolveFields(rows.schema.fields) }
    return { ...(await write(rows)), schema, notes: [...(source.notes ?? []), ...(rows.notes ?? [])] }
  }
  if ('parquet' in source) return finish(await rowsOfParquet(source.parquet, options))
  const context = {
    schema: options.schema,
    signal: options.signal,
    options,
    columns: job.needed,
    setAside: job.setAside,
  }
  const withIndex = async (rows: Rows): Promise<Rows> => {
    if (!rows.pandas) return rows
    // From a Parquet file with the index, a rewrite keeps each label with its row.
    const unchanged = await source.read({ signal: options.signal, options })
    const { parquet } = await intoScratch(job, unchanged, { metadata: { [PANDAS_KEY]: rows.pandas } })
    return rowsOfParquet(parquet, options)
  }
  let isGuessWrong = false
  const startOver = (): never => {
    isGuessWrong = true
    throw new ParquetError('ABORTED', 'The types of the first rows do not hold the rest.')
  }
  try {
    return await finish(await withIndex(await source.read(canStartOver ? { ...context, startOver } : context)))
  } catch (error) {
    if (!isGuessWrong) throw error
    return finish(await source.read(context))
  }
}

/** Takes these steps on the way into a temporary Parquet file, and leaves the others to the job that it returns. */
async function staged(job: Job, steps: readonly Step[]): Promise<ParquetJob> {
  const options = without(
    job.options,
    STEPS.filter(step => !steps.includes(step)),
  )
  const { parquet, notes } = await toParquet({ ...job, options }, true, rows =>
    intoScratch(job, rows, { sortBy: options.sortBy }),
  )
  return { ...job, source: { from: job.source.from, parquet, notes }, options: without(job.options, steps) }
}

async function withCondition(job: ParquetJob): Promise<ParquetJob> {
  const { where, ...options } = job.options
  if (where === undefined) return job
  const { filterOn } = await import('./conditions.js')
  return { ...job, options: { ...options, filter: filterOn(job.source.parquet.file.schema, where) } }
}

/** The job with an input that one read can filter, order and take columns from. */
async function selectable(given: Job): Promise<ParquetJob> {
  const steps: Step[] = isSelecting(given.options) ? ['schema'] : ['schema', 'sortBy']
  const job = await withCondition('parquet' in given.source ? (given as ParquetJob) : await staged(given, steps))
  const { orderBy, columns } = job.options
  // Ordered rows do not know their old numbers, so a pandas index that counts them must become a column first.
  const labels = orderBy?.length ? planIndex(job.source.parquet.footers).flatMap(({ column }) => column ?? []) : []
  if (labels.length === 0) return job
  const labelled = await staged(job, ['filter'])
  return { ...labelled, options: { ...labelled.options, columns: columns && [...columns, ...labels] } }
}

/** Other formats are written from Parquet, so the writer checks, types and sorts their rows too. */
async function toOtherFormat(
  given: Job,
  destination: Destination,
  to: Exclude<FormatName, 'parquet'>,
): Promise<Result> {
  const write = await loadWriter(to)
  const ready = await selectable(given)
  const needsWriter = ready.options.sortBy || (ready.options.schema && !ready.source.parquet.isTyped)
  const { source, options } = needsWriter ? await staged(ready, STEPS) : ready
  const selection = await select(source.parquet, options, { keepsInt96: TEXT_FORMATS.includes(to) })
  const schema = { fields: selection.fields }
  const isDelimiterTaken = source.from === 'csv' || source.from === 'tsv'
  const notes = [...(source.notes ?? []), ...notesOn(selection.rewrite)]
  const parts = write(schema, selection.tables, {
    ...options,
    metadata: { ...pandasOf(selection), ...options.metadata },
    delimiter: isDelimiterTaken ? undefined : options.delimiter,
    isTerminal: Object(destination).isTTY,
    notes,
    readColumns: selection.readColumns,
  })
  const bytes = await writeBytes(destination, parts, options)
  return { rows: selection.rowCount, bytes, schema, notes }
}

async function run(given: Job, destination: Destination, to: FormatName): Promise<Result> {
  if (to !== 'parquet') return toOtherFormat(given, destination, to)
  const { source, options } = given
  const settings = 'parquet' in source ? await withInherited(source.parquet, options) : options
  const job = isSelecting(options) ? await selectable(given) : given
  if (isDataset(options)) return toParquet(job, true, rows => writeFolder(destination as string | URL, rows, settings))
  return toParquet(job, await isReplaceable(destination), rows => writeFile(destination, rows, settings))
}

/** What has gone into a stream, a pipe or a device cannot be taken back. */
async function isReplaceable(destination: Destination): Promise<boolean> {
  return (
    isPath(destination) &&
    stat(destination).then(
      stats => stats.isFile(),
      () => true,
    )
  )
}

async function isLocalTable(destination: Destination): Promise<boolean> {
  if (!isPath(destination)) return false
  const log = `${destination}/_delta_log`
  return !!(await stat(destination instanceof URL ? new URL(log) : log).catch(() => undefined))
}

/** Converts input of any size in bounded memory. A path holds either its old content or the whole new file. */
export async function convert(
  input: ConvertSource,
  destination: Destination,
  given?: ConvertOptions,
): Promise<ConvertSummary> {
  const asked = checkWriteOptions(given, CONVERT_RULES)
  for (const stream of [input, destination].flat()) guard(stream)
  const options: ConvertOptions = (await isLocalTable(destination)) ? { ...asked, format: 'delta' } : asked
  const to = options.to ?? outputFormat(isPath(destination) ? String(destination) : undefined, isDataset(options))
  if (options.filter && options.where !== undefined)
    throw invalidArgument('filter beside where', 'undefined', options.filter)
  if (to !== 'parquet' && isDataset(options)) throw invalidArgument('the format of a dataset', "'parquet'", to)
  if (to !== 'parquet' && options.encryption) throw invalidArgument('the format of encrypted output', "'parquet'", to)
  if (isDataset(options) && !isPath(destination)) throw invalidArgument('a dataset', 'a folder', destination)
  const resources: Resources = []
  let source: OpenSource | undefined
  try {
    if (options.like !== undefined) options.schema = await schemaLike(options)
    source = await openConvertSource(input, options, resources)
    await refuseOverlap(input, source, destination, options)
    const job = { source, options, resources, needed: neededNames(options) }
    const work = (setAside?: Job['setAside']): Promise<Result> => run({ ...job, setAside }, destination, to)
    const result = await (options.badLines === undefined
      ? work()
      : (await import('./bad-lines.js')).withBadLines(source, destination, options, work))
    return { from: source.from, to, ...result }
  } catch (error) {
    throw withoutValues(placed(error, { source: source?.name }), !!(options.encryption ?? options.decryption))
  } finally {
    await Promise.all(resources.map(resource => resource.close()))
  }
}
