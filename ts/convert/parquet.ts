// Parquet as the input of a conversion.

import type { Footer } from '../format/footer.js'
import { ParquetFile, type Source, type Table } from '../index.js'
import type { ByteSource } from '../io/source.js'
import { openSource } from '../platform/open-source.js'
import { loadFooter } from '../read/file/load-footer.js'
import { withFooter } from '../read/file/open.js'
import { OPEN_RULES, resolveOptions } from '../read/file/options.js'
import { emptyStats } from '../read/file/stats.js'
import { quote } from '../support/errors.js'
import { keepEncrypted } from '../write/encrypt/rewrite.js'
import { inheritedOptions, refuseUnknownTypes } from '../write/inherit.js'
import { Rewrite, type StoredRows } from '../write/metadata/rewrite.js'
import type { Rows } from './format.js'
import { type OpenInput, type Resources, spool } from './input.js'
import type { ConvertOptions } from './options.js'
import { withOverrides } from './overrides.js'

export interface ParquetInput {
  file: ParquetFile
  footer: Footer
}

async function withItsFooter(source: ByteSource, options: ConvertOptions): Promise<ParquetInput> {
  const { backend, threads, signal, decryption, limits } = options
  const resolved = resolveOptions({ backend, threads, signal, decryption, limits }, OPEN_RULES)
  const footer = await loadFooter(source, { signal, traffic: emptyStats() }, resolved)
  return { file: new ParquetFile(withFooter(source, footer, resolved), resolved), footer }
}

export const openScratchParquet = async (scratch: Source, options: ConvertOptions): Promise<ParquetInput> =>
  withItsFooter(await openSource(scratch, {}, { signal: options.signal, traffic: emptyStats() }), options)

export async function openParquetInput(
  input: OpenInput,
  options: ConvertOptions,
  resources: Resources,
): Promise<ParquetInput> {
  const parquet = await (input.source
    ? withItsFooter(input.source, options)
    : openScratchParquet(await spool(input.open(), options, resources), options))
  keepEncrypted(parquet.footer, options)
  return parquet
}

export function rewriteOf(
  { file, footer }: ParquetInput,
  { onProgress }: ConvertOptions,
  { string, ...manner }: Omit<StoredRows, 'fields' | 'footers' | 'tables'> & { string?: 'bytes' },
): Promise<Rewrite> {
  async function* tables(columns?: number[]): AsyncGenerator<Table> {
    if (file.numRows === 0) yield file.read({ columns })
    let rowCount = 0
    for await (const table of file.batches({ string, columns })) {
      yield table
      rowCount += table.numRows
      if (!columns) onProgress?.({ pass: 1, share: rowCount / file.numRows })
    }
  }
  return Rewrite.plan({ ...manner, fields: file.schema.fields, footers: [footer], tables })
}

export const notesOn = ({ indexColumns }: Rewrite): string[] =>
  indexColumns.map(name => `The pandas index is now the column ${quote(name)}.`)

/** For Parquet output. */
export async function rowsOfParquet(input: ParquetInput, options: ConvertOptions): Promise<Rows> {
  const { schema, sortBy, format, partitionBy, targetFileBytes, replaceWhere } = options
  refuseUnknownTypes(input.footer)
  const doRowsMove = sortBy?.length || (format ?? partitionBy ?? targetFileBytes ?? replaceWhere)
  const rewrite = await rewriteOf(input, options, {
    run: doRowsMove ? undefined : { firstRow: 0, rowCount: input.file.numRows },
    keepsUnknownKeys: true,
    // As bytes, text that is not UTF-8 is moved as it is. A new type or a folder's name needs the text.
    string: schema || format || partitionBy ? undefined : 'bytes',
  })
  async function* batches(): AsyncGenerator<Rewrite> {
    yield rewrite
  }
  return { schema: { fields: withOverrides(rewrite.fields, schema) }, batches: batches(), notes: notesOn(rewrite) }
}

/** The user's options, and for the rest those that the input was written with. */
export function withInherited({ footer }: ParquetInput, options: ConvertOptions): ConvertOptions {
  const { codec, bloomFilters } = inheritedOptions([footer])
  return { codec, bloomFilters: bloomFilters?.filter(name => !options.partitionBy?.includes(name)), ...options }
}
