// Which format a file has, and the code for it.
import { ParquetError } from '../support/errors.js'
import type { Format } from './format.js'
import type { OpenInput } from './input.js'
import { FORMAT_NAMES, type FormatName } from './options.js'

export const LOADERS: Record<Exclude<FormatName, 'parquet'>, () => Promise<Pick<Format, 'read'>>> = {
  orc: async () => (await import('./orc/index.js')).format,
  csv: async () => (await import('./csv/index.js')).csv,
  tsv: async () => (await import('./csv/index.js')).tsv,
  jsonl: async () => (await import('./json/index.js')).jsonl,
  json: async () => (await import('./json/index.js')).jsonArray,
  avro: async () => (await import('./avro/index.js')).format,
  arrow: async () => (await import('./arrow/index.js')).format,
  arrows: async () => (await import('./arrow/index.js')).stream,
}

export async function loadWriter(name: Exclude<FormatName, 'parquet'>): Promise<Format['write']> {
  if (name === 'orc')
    throw new ParquetError('UNSUPPORTED', 'ORC can be read but not written. Choose another format for the output.')
  if (name === 'csv' || name === 'tsv' || name === 'jsonl' || name === 'json')
    return (await import('./print/index.js')).WRITERS[name]
  return ((await LOADERS[name]()) as Format).write
}

const EXTENSIONS = new Map<string | undefined, FormatName>([
  ...FORMAT_NAMES.map(name => [name, name] as const),
  ['parq', 'parquet'],
  ['pq', 'parquet'],
  ['tab', 'tsv'],
  ['ndjson', 'jsonl'],
  ['feather', 'arrow'],
  ['ipc', 'arrow'],
])

/** A header of CSV may start with the same letters, but no control character follows them. */
const MAGIC: [RegExp, FormatName][] = [
  [/^PAR[1E].*[^\t\n\r -\xff]/s, 'parquet'],
  [/^Obj\p{Cc}.*avro\./su, 'avro'],
  [/^ARROW1\0|^\xff{4}/, 'arrow'],
  [/^ORC.*[^\t\n\r -\xff]/s, 'orc'],
]

export const formatOfName = (name = ''): FormatName | undefined =>
  EXTENSIONS.get(/\.(\w+?)(\.gz)?$/.exec(name.toLowerCase())?.[1])

export function inputFormat({ name, head }: OpenInput): FormatName {
  const named = MAGIC.find(([magic]) => magic.test(head))?.[1] ?? formatOfName(name)
  if (named && named !== 'json') return named
  if (/^PK\p{Cc}{2}/u.test(head))
    throw new ParquetError('UNSUPPORTED', 'This is a ZIP archive or a workbook. Unpack it, or save the sheet as CSV.')
  const start = head.replace(/^\xef\xbb\xbf/, '').trimStart()
  if (start.startsWith('{')) return 'jsonl'
  return named ?? (/^\[\s*[{\]]/.test(start) ? 'json' : 'csv')
}

export function outputFormat(name: string | undefined, isDataset: boolean): FormatName {
  const format = isDataset || name === undefined ? 'parquet' : formatOfName(name)
  if (format) return format
  const reason = `The output's extension names no format. Set the to option to one of ${FORMAT_NAMES.join(', ')}.`
  throw new ParquetError('INVALID_ARGUMENT', reason, { source: name })
}
