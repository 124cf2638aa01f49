// Parquet as the input of a conversion.

import { fieldsToWrite, inheritedOptions, SCHEMA_KEYS } from '../dataset/carry-over.js'
import { keepEncrypted } from '../encryption/rewrite.js'
import { ParquetError } from '../errors.js'
import { leafName } from '../format/schema.js'
import { ParquetFile, type Table, type WriteOptions } from '../index.js'
import { openSource } from '../platform/open-source.js'
import { emptyStats, type OpenFile } from '../read/context.js'
import { withFooter } from '../read/file.js'
import { loadFooter } from '../read/load-footer.js'
import { OPEN_RULES, resolveOptions } from '../read/options.js'
import type { Rows } from './format.js'
import { type OpenInput, type Resources, spool } from './input.js'
import type { ConvertOptions } from './options.js'
import { overridesFor } from './overrides.js'

export interface ParquetInput {
  file: ParquetFile
  opened: OpenFile
}

export async function openParquetInput(
  input: OpenInput,
  options: ConvertOptions,
  resources: Resources,
): Promise<ParquetInput> {
  const { backend, threads, signal, decryption } = options
  const requester = { signal, traffic: emptyStats() }
  const source = input.source ?? (await openSource(await spool(input.open(), options, resources), {}, requester))
  const resolved = resolveOptions({ backend, threads, signal, decryption }, OPEN_RULES)
  const opened = withFooter(source, await loadFooter(source, requester, resolved), resolved)
  keepEncrypted(opened.footer, options)
  return { file: new ParquetFile(opened, resolved), opened }
}

export async function* tablesOf(
  file: ParquetFile,
  { onProgress }: ConvertOptions,
  string?: 'bytes',
): AsyncGenerator<Table> {
  let rowCount = 0
  for await (const table of file.batches({ string })) {
    yield table
    rowCount += table.numRows
    onProgress?.({ pass: 1, share: rowCount / file.numRows })
  }
}

export function rowsOfParquet({ file, opened }: ParquetInput, options: ConvertOptions): Rows {
  const unknown = opened.footer.leaves.find(leaf => leaf.isAnnotationUnknown)
  if (unknown)
    throw new ParquetError('UNSUPPORTED', 'A rewrite would lose the type of this column.', {
      column: leafName(unknown),
    })
  const fields = fieldsToWrite(file.schema.fields, opened)
  const overrides = overridesFor(
    fields.map(field => field.name),
    options.schema,
  )
  // As bytes, text that is not UTF-8 is moved as it is. A new type or a folder's name needs the text.
  const string = options.schema || options.partitionBy ? undefined : 'bytes'
  return {
    schema: { fields: fields.map((field, index) => overrides[index] ?? field) },
    batches: tablesOf(file, options, string),
  }
}

/** The user's options, and for the rest those that the input was written with. */
export function carriedOptions({ opened }: ParquetInput, options: ConvertOptions): WriteOptions {
  const { codec, bloomFilters, encodings, metadata = {} } = inheritedOptions([opened])
  if (options.schema || options.partitionBy) for (const key of SCHEMA_KEYS) delete metadata[key]
  return {
    codec: options.codec ?? codec,
    bloomFilters: options.bloomFilters ?? bloomFilters?.filter(name => !options.partitionBy?.includes(name)),
    encodings: options.encodings ?? encodings,
    metadata: { ...metadata, ...options.metadata },
  }
}
