// Files of a format other than Parquet as one table. Each is read for its types, and then again for its rows.
import type { Member } from '../../dataset/list/member.js'
import { partitionValues } from '../../dataset/scan/collection.js'
import { adaptersFor } from '../../dataset/schema/adapt.js'
import { describeColumns } from '../../dataset/schema/describe.js'
import { mergeColumns } from '../../dataset/schema/merge.js'
import { finderIn } from '../../dataset/schema/names.js'
import { type Field, primitivesOf } from '../../format/fields.js'
import type { Table } from '../../index.js'
import { emptyStats } from '../../read/file/stats.js'
import { ParquetError, placed, quote } from '../../support/errors.js'
import { batchesOfTable } from '../../write/batch.js'
import { fitsAsItIs, resolveFields } from '../../write/schema/fields.js'
import type { ReadContext, Rows } from '../format.js'
import { LOADERS } from '../formats.js'
import { inputOf, type OpenInput, type Resources } from '../input.js'
import type { ConvertOptions, FormatName } from '../options.js'
import { tableOf, tablesOf } from '../output.js'
import { withOverrides } from '../overrides.js'
import { withRangeIndex } from './range-index.js'
import { TextTypes } from './text-types.js'

export type InputFile = Member & { format: FormatName }

/** A file, and the fields that it has by itself. */
type Typed = InputFile & { fields: Field[]; absent?: string[] }

const MAX_NAMES = 3
const MAX_NOTES = 50
/** What holds any value of a format whose types are inferred. */
const TEXT_TYPES: Partial<Record<FormatName, 'string' | 'json'>> = {
  csv: 'string',
  tsv: 'string',
  jsonl: 'json',
  json: 'json',
}

export const someOf = (names: string[]): string =>
  names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '')

/** Keeps the file open while `use` yields, and names it in errors. */
async function* whileOpen<T>(
  file: Member,
  options: ConvertOptions,
  use: (input: OpenInput) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const resources: Resources = []
  try {
    const source = await file.open({ signal: options.signal, traffic: emptyStats() })
    resources.push(source)
    yield* use({ ...(await inputOf(source, { ...options, onProgress: undefined }, resources)), name: file.name })
  } catch (error) {
    throw placed(error, { source: file.name })
  } finally {
    await Promise.all(resources.map(resource => resource.close()))
  }
}

export async function withInput<T>(
  file: Member,
  options: ConvertOptions,
  use: (input: OpenInput) => Promise<T>,
): Promise<T> {
  let result: T | undefined
  for await (result of whileOpen(file, options, async function* (input) {
    yield await use(input)
  }));
  return result as T
}

const rowsOf = async ({ format }: InputFile, input: OpenInput, context: ReadContext): Promise<Rows> => {
  const { read } = await LOADERS[format as Exclude<FormatName, 'parquet'>]()
  return withRangeIndex(() => read(input, context), context.signal)
}

/** Sentences, and the files of which each is true. */
class Notes {
  readonly #files = new Map<string, string[]>()

  add(note: string, { name }: Member): void {
    if (!this.#files.get(note)?.push(name)) this.#files.set(note, [name])
  }

  list(): string[] {
    const all = Array.from(this.#files, ([note, names]) => `In ${someOf(names)}: ${note}`)
    return all.length > MAX_NOTES ? [...all.slice(0, MAX_NOTES), `Notes not shown: ${all.length - MAX_NOTES}.`] : all
  }
}

function mergeStated(files: Typed[], { schema: given, columns }: ReadContext): Field[] {
  const schema = given && { fields: given.fields.filter(({ name }) => columns?.includes(name) ?? true) }
  const { fields, clashes } = mergeColumns(files)
  for (const [column, { code, reason }] of clashes) {
    if (!schema?.fields.some(({ name }) => name === column))
      throw new ParquetError(code, reason.replace(' of openDataset', ''), { column })
  }
  return resolveFields(withOverrides(fields, schema))
}

async function mergeInferred(files: Typed[], textType: 'string' | 'json', context: ReadContext): Promise<Field[]> {
  const types = new TextTypes(
    files.map(file => file.fields),
    textType,
  )
  for (const file of files) {
    const doubtful = types.doubtfulIn(file.fields)
    if (doubtful.length === 0) continue
    await withInput(file, context.options, async input =>
      types.observe(file.fields, doubtful, tablesOf(await rowsOf(file, input, context), context.signal)),
    )
  }
  return types.merge()
}

/** A column that becomes text, or stops being text, is parsed as its new type, since its spelling matters. */
function contextFor(file: Typed, merged: Field[], context: ReadContext, notes: Notes): ReadContext {
  const textType = TEXT_TYPES[file.format]
  const find = finderIn(merged, file.fields)
  const retyped = file.fields.flatMap(own => {
    const field = { ...(find(own.name) as Field), name: own.name }
    const hretyped = [own, field].flatMap(primitivesOf).some(({ type }) => type === textType)
    return hretyped && !fitsAsItIs(own, field) ? [field] : []
  })
  for (const { name, type } of retyped)
    if (type === textType) notes.add(`The column ${quote(name)} is kept as text, since other files need that.`, file)
  return retyped.length > 0
    ? { ...context, schema: { fields: [...(context.schema?.fields ?? []), ...retyped] } }
    : context
}

/** Sets `context.hasDecimalComma` if a file has one. The files before it are then typed again. */
async function withTypes(inputs: InputFile[], context: ReadContext, options: ConvertOptions): Promise<Typed[]> {
  const files: Typed[] = []
  while (files.length < inputs.length) {
    const file = inputs[files.length]
    const { schema, absent, hasDecimalComma } = await withInput(file, options, input => rowsOf(file, input, context))
    files.push({ ...file, fields: resolveFields(schema.fields), absent })
    if (hasDecimalComma && !context.hasDecimalComma) {
      context.hasDecimalComma = true
      if (files.length > 1) files.length = 0
    }
    options.onProgress?.({ pass: 1, share: files.length / inputs.length })
  }
  return files
}

export async function readFiles(inputs: InputFile[], given: ReadContext): Promise<Rows> {
  const { options, signal } = given
  const textType = TEXT_TYPES[inputs[0].format]
  const context: ReadContext = {
    ...given,
    options: { ...options, onProgress: undefined },
    schema: textType && given.schema,
  }
  const files = await withTypes(inputs, context, options)
  const stored = textType ? await mergeInferred(files, textType, context) : mergeStated(files, given)
  const partitions = files.map(file => file.partition)
  const isStored = finderIn(stored, stored)
  const keys = describeColumns({ schemas: [], partitions, recorded: [] }).keys.filter(key => !isStored(key.name))
  const fields = resolveFields([...stored, ...keys])
  const [byFile, notes] = [new Notes(), [] as string[]]

  async function* tablesIn(file: Typed, input: OpenInput): AsyncGenerator<Table> {
    const rows = await rowsOf(file, input, contextFor(file, stored, context, byFile))
    const own = resolveFields(rows.schema.fields)
    const [needed, adapt] = adaptersFor(fields, own)
    const positions = new Map(own.map(({ name }, position) => [name, position]))
    const constants = partitionValues(file, keys)
    for await (const table of tablesOf(rows, signal)) {
      for (const { columns, rowCount } of batchesOfTable(table)) {
        const chunks = needed.map(({ name }) => columns[positions.get(name) as number])
        yield tableOf(fields, { rowCount, columns: await adapt(chunks, rowCount, constants) })
      }
    }
    const has = finderIn(own, stored)
    const absent = stored.filter(({ name }) => !has(name)).map(({ name }) => quote(name))
    if (absent.length > 0) byFile.add(`Missing columns are null: ${someOf(absent)}.`, file)
    for (const note of rows.notes ?? []) byFile.add(note, file)
  }
  async function* batches(): AsyncGenerator<Table> {
    for (const [index, file] of files.entries()) {
      yield* whileOpen(file, options, input => tablesIn(file, input))
      options.onProgress?.({ pass: 2, share: (index + 1) / files.length })
    }
    notes.push(...byFile.list())
  }
  const absent = files[0].absent?.filter(name => files.every(file => file.absent?.includes(name)))
  return { schema: { fields }, batches: batches(), notes, absent }
}
