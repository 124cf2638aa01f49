// The flags of every command that writes Parquet.

import type { WriteOptions } from '../../index.js'
import type { RewriteOptions } from '../../write/encrypt/rewrite.js'
import { CODEC_NAMES, checkWriteOptions, ENCODING_NAMES } from '../../write/options.js'
import { badValue, byteSize, choice, nameList, type Parsed, sortColumn, UsageError, wholeNumber } from './arguments.js'
import { decryptionOf, encryptionOf, REKEY_FLAGS, REKEY_USAGE } from './keys.js'

export const WRITE_USAGE = `  --sort-by a,b:desc      Sort the rows. A column may end in :desc, :nulls-first or both
  --codec NAME            ${CODEC_NAMES.join(', ')}
  --level N               Of the --codec zstd, gzip or brotli
  --row-group-rows N      The most rows in a row group
  --row-group-size SIZE   The most that a row group's values take before they are encoded, as in 64MB
  --page-size SIZE        The same for a page
  --bloom-filters a,b     Give these columns a Bloom filter
  --encodings a,b         Choose among these: ${ENCODING_NAMES.join(', ')}. By default, the first two
  --encodings compact     Choose among all but alp, for smaller files that fewer programs read
  --metadata KEY=VALUE    Add key-value metadata. May be repeated
  --sort-memory SIZE      What a sort holds in memory before it spills to disk
  --temp-folder PATH      Where it spills to
${REKEY_USAGE}
  --threads N             At most N threads
  --backend NAME          auto (the default), native, wasm or ts`

export const WRITE_FLAGS = {
  'sort-by': { type: 'string', multiple: true },
  codec: { type: 'string' },
  level: { type: 'string' },
  'row-group-rows': { type: 'string' },
  'row-group-size': { type: 'string' },
  'page-size': { type: 'string' },
  'bloom-filters': { type: 'string', multiple: true },
  encodings: { type: 'string', multiple: true },
  metadata: { type: 'string', multiple: true },
  'sort-memory': { type: 'string' },
  'temp-folder': { type: 'string' },
  ...REKEY_FLAGS,
  threads: { type: 'string' },
  backend: { type: 'string' },
} as const

function metadataEntry(text: string): [string, string] {
  const sign = text.indexOf('=')
  if (sign < 1) throw badValue('--metadata', 'KEY=VALUE', text)
  return [text.slice(0, sign), text.slice(sign + 1)]
}

function levelOf(text: string | undefined): number | undefined {
  if (text !== undefined && !/^-?\d+$/.test(text)) throw badValue('--level', 'an integer', text)
  return text === undefined ? undefined : Number(text)
}

function encodingsOf(names: string[] | undefined): WriteOptions['encodings'] {
  if (names?.length === 1 && choice('--encodings', names[0], [...ENCODING_NAMES, 'compact']) === 'compact')
    return 'compact'
  return names?.flatMap(name => choice('--encodings', name, ENCODING_NAMES) ?? [])
}

export type FlaggedWriteOptions = Omit<WriteOptions, 'schema' | 's3' | 'signal' | 'onProgress'>

export function writeOptions(flags: Parsed<typeof WRITE_FLAGS>['values']): FlaggedWriteOptions & RewriteOptions {
  const options: FlaggedWriteOptions = {
    sortBy: nameList(flags['sort-by'])?.map(sortColumn),
    codec: choice('--codec', flags.codec, CODEC_NAMES),
    level: levelOf(flags.level),
    rowGroupRows: wholeNumber('--row-group-rows', flags['row-group-rows'], 1),
    rowGroupBytes: byteSize('--row-group-size', flags['row-group-size']),
    pageBytes: byteSize('--page-size', flags['page-size']),
    bloomFilters: nameList(flags['bloom-filters']),
    encodings: encodingsOf(nameList(flags.encodings)),
    metadata: flags.metadata && Object.fromEntries(flags.metadata.map(metadataEntry)),
    sortBytes: byteSize('--sort-memory', flags['sort-memory']),
    encryption: encryptionOf(flags.encrypt),
    tempFolder: flags['temp-folder'],
    threads: wholeNumber('--threads', flags.threads, 1),
    backend: choice('--backend', flags.backend, ['auto', 'native', 'wasm', 'ts']),
  }
  try {
    return {
      ...checkWriteOptions(options),
      decryption: decryptionOf(flags.keys),
      dropEncryption: flags['drop-encryption'],
    }
  } catch (error) {
    throw new UsageError((error as Error).message)
  }
}
