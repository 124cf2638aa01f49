import { stat } from 'node:fs/promises'
import { throwawayKeys } from '../encryption/throwaway.js'
import { PANDAS_KEY } from '../format/footer.js'
import type { Destination, Schema } from '../index.js'
import { openScratchFile } from '../io/file-sink.js'
import { invalidArgument, ParquetError, placed } from '../support/errors.js'
import { guard } from '../write/api.js'
import { checkWriteOptions } from '../write/options.js'
import { withoutValues } from '../write/redact.js'
import { resolveFields } from '../write/schema/fields.js'
import type { Rows } from './format.js'
import { inputFormat, LOADERS, loadWriter, outputFormat } from './formats.js'
import { type ConvertSource, type OpenInput, openInput, type Resources } from './input.js'
import { CONVERT_RULES, type ConvertOptions, type FormatName } from './options.js'
import { type Written, writeBytes, writeFile, writeFolder } from './output.js'
import {
  notesOn,
  openParquetInput,
  openScratchParquet,
  type ParquetInput,
  rewriteOf,
  rowsOfParquet,
  withInherited,
} from './parquet.js'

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
  input: OpenInput
  from: FormatName
  options: ConvertOptions
  resources: Resources
}

/** They spell a time out, which needs no unit. */
const TEXT_FORMATS: FormatName[] = ['csv', 'tsv', 'jsonl', 'json']

const isPath = (to: Destination): to is string | URL => typeof to === 'string' || to instanceof URL
const isDataset = ({ format, partitionBy, targetFileBytes, replaceWhere }: ConvertOptions): boolean =>
  !!(format ?? partitionBy ?? targetFileBytes ?? replaceWhere)

async function intoScratch<T>(
  { options, resources }: Job,
  write: (stream: WritableStream<Uint8Array>, encryption: ConvertOptions['encryption']) => Promise<T>,
): Promise<{ parquet: ParquetInput; written: T }> {
  const scratch = await openScratchFile(options.tempFolder)
  resources.push(scratch)
  const { encryption, decryption } = ((options.decryption ?? options.encryption) && throwawayKeys()) ?? {}
  const written = await write(new WritableStream({ write: scratch.sink.write }), encryption)
  return { parquet: await openScratchParquet(scratch, { ...options, decryption }), written }
}

/** The input as a Parquet file with its index, so that a rewrite keeps each label with its row. */
async function withPandasIndex(job: Job, pandas: string): Promise<ParquetInput> {
  const { signal, backend, threads } = job.options
  const rows = await (await LOADERS[job.from as Exclude<FormatName, 'parquet'>]()).read(job.input, {
    signal,
    options: job.options,
  })
  const settings = { signal, backend, threads, metadata: { [PANDAS_KEY]: pandas } }
  return (await intoScratch(job, (stream, encryption) => writeFile(stream, rows, { ...settings, encryption }))).parquet
}

async function toParquet(
  job: Job,
  canStartOver: boolean,
  write: (rows: Rows, options: ConvertOptions) => Promise<Written>,
): Promise<Result> {
  const { input, from, options, resources } = job
  const finish = async (rows: Rows, settings = options): Promise<Result> => {
    if (rows.pandas) return finish(await rowsOfParquet(await withPandasIndex(job, rows.pandas), options))
    const schema = { fields: resolveFields(rows.schema.fields) }
    return { ...(await write(rows, settings)), schema, notes: rows.notes ?? [] }
  }
  if (from === 'parquet') {
    const parquet = await openParquetInput(input, options, resources)
    return finish(await rowsOfParquet(parquet, options), withInherited(parquet, options))
  }
  const format = await LOADERS[from]()
  const context = { schema: options.schema, signal: options.signal, options }
  let isGuessWrong = false
  const startOver = (): never => {
    isGuessWrong = true
    throw new ParquetError('ABORTED', 'The types of the first rows do not hold the rest.')
  }
  try {
    return await finish(await format.read(input, canStartOver ? { ...context, startOver } : context))
  } catch (error) {
    if (!isGuessWrong) throw error
    return finish(await format.read(input, context))
  }
}

/** Other formats are written from Parquet, so the writer checks, types and sorts their rows too. */
async function asParquet(job: Job): Promise<{ parquet: ParquetInput; notes: string[] }> {
  const { input, from, options, resources } = job
  if (from === 'parquet' && !options.schema && !options.sortBy)
    return { parquet: await openParquetInput(input, options, resources), notes: [] }
  const { parquet, written } = await intoScratch(job, (stream, encryption) =>
    toParquet(job, false, (rows, settings) => writeFile(stream, rows, { ...settings, encryption })),
  )
  return { parquet, notes: written.notes }
}

async function run(job: Job, destination: Destination, to: FormatName): Promise<Result> {
  const { options, from } = job
  if (isDataset(options)) {
    if (!isPath(destination)) throw invalidArgument('a dataset', 'a folder', destination)
    return toParquet(job, true, (rows, settings) => writeFolder(destination, rows, settings))
  }
  if (to === 'parquet')
    return toParquet(job, await isReplaceable(destination), (rows, settings) => writeFile(destination, rows, settings))
  const [write, { parquet, notes }] = [await loadWriter(to), await asParquet(job)]
  const rewrite = await rewriteOf(parquet, options, { keepsInt96: TEXT_FORMATS.includes(to) })
  const schema = { fields: rewrite.fields }
  const { [PANDAS_KEY]: pandas } = rewrite.metadataFor(rewrite.compare(rewrite.fields), () => undefined)
  const isDelimiterTaken = from === 'csv' || from === 'tsv'
  const parts = write(schema, rewrite, {
    ...options,
    metadata: { ...(pandas && { [PANDAS_KEY]: pandas }), ...options.metadata },
    delimiter: isDelimiterTaken ? undefined : options.delimiter,
    isTerminal: Object(destination).isTTY,
    notes,
    readColumns: columns => parquet.file.batches({ columns }),
  })
  const bytes = await writeBytes(destination, parts, options)
  return { rows: parquet.file.numRows, bytes, schema, notes: [...notes, ...notesOn(rewrite)] }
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

/** Converts a file of any size in bounded memory. A path holds either its old content or the whole new file. */
export async function convert(
  source: ConvertSource,
  destination: Destination,
  given?: ConvertOptions,
): Promise<ConvertSummary> {
  const asked = checkWriteOptions(given, CONVERT_RULES)
  guard(source)
  guard(destination)
  const options: ConvertOptions = (await isLocalTable(destination)) ? { ...asked, format: 'delta' } : asked
  const to = options.to ?? outputFormat(isPath(destination) ? String(destination) : undefined, isDataset(options))
  if (to !== 'parquet' && isDataset(options)) throw invalidArgument('the format of a dataset', "'parquet'", to)
  if (to !== 'parquet' && options.encryption) throw invalidArgument('the format of encrypted output', "'parquet'", to)
  const resources: Resources = []
  let input: OpenInput | undefined
  try {
    input = await openInput(source, options, resources)
    const from = options.from ?? inputFormat(input)
    return { from, to, ...(await run({ input, from, options, resources }, destination, to)) }
  } catch (error) {
    throw withoutValues(placed(error, { source: input?.name }), !!(options.encryption ?? options.decryption))
  } finally {
    await Promise.all(resources.map(resource => resource.close()))
  }
}
