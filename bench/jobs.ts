// What is measured, and which comparisons are drawn from it.
import type { EngineName, NodeEngine } from './engines/index.js'

/** An engine takes part in a job if it has an operation for the job's kind. */
export type ReadKind = 'columns' | 'objects' | 'lookup' | 'take' | 'cursor'

export type WriteCodec = 'snappy' | 'zstd'

export interface Job {
  name: string
  kind: ReadKind | 'write'
  /** In the folder that make.py fills. */
  file: string
  /** Who makes the file, if make.py does not. */
  writer?: { engine: NodeEngine; codec: WriteCodec }
  /** The file is a folder of files. */
  isFolder?: boolean
  columns?: string[]
  /** For a lookup. */
  equals?: { column: string; value: number }
  /** For a take from a file that is already open: how many random rows. */
  rowCount?: number
  /** For a write of the file's table. */
  codec?: WriteCodec
  /** The write starts from row objects, and not from the engine's own columns. */
  isFromRows?: boolean
  /** The process is held to one core, and so every engine to one thread. */
  isOnOneCore?: boolean
  /** The only engines that take part. */
  among?: EngineName[]
  /** Engines that are left out, each with the reason. */
  without?: Partial<Record<EngineName, string>>
}

const ENGINES_OF_NATIVE_CODE: EngineName[] = ['native', 'polars', 'duckdb', 'pyarrow']

/** Other kinds of files, so that tuning does not favour those of pyarrow's defaults. */
const OTHER_KINDS: Omit<Job, 'kind'>[] = [
  { name: 'by-duckdb', file: 'by-duckdb.parquet', writer: { engine: 'duckdb', codec: 'snappy' } },
  { name: 'by-polars', file: 'by-polars.parquet', writer: { engine: 'polars', codec: 'zstd' } },
  { name: 'one-group', file: 'one-group.parquet' },
  { name: 'tiny-pages', file: 'tiny-pages.parquet' },
  { name: 'long-strings', file: 'long-strings.parquet' },
  { name: 'mostly-null', file: 'mostly-null.parquet' },
  { name: 'delta', file: 'delta.parquet' },
  { name: 'orders-gzip', file: 'orders.gzip.parquet' },
]

/** Text that no dictionary holds, so that every engine spells it out. */
const TEXT: Omit<Job, 'kind'>[] = [
  { name: 'documents', file: 'documents.parquet' },
  { name: 'unique-zstd', file: 'unique.zstd.parquet' },
]

/** Where we read the orders from a file with dictionaries, our write starts from those. These do not. */
const WRITES_OF_PLAIN_STRINGS: Omit<Job, 'kind'>[] = [
  { name: 'write-plain-strings', file: 'orders.no-dictionary.parquet', codec: 'snappy' },
  { name: 'write-unique', file: 'unique.snappy.parquet', codec: 'snappy' },
  { name: 'write-unique-zstd', file: 'unique.snappy.parquet', codec: 'zstd' },
]

const ON_ONE_CORE: Omit<Job, 'kind'>[] = [
  { name: 'one-core-snappy', file: 'orders.snappy.parquet', isOnOneCore: true },
  { name: 'one-core-zstd', file: 'orders.zstd.parquet', isOnOneCore: true },
  { name: 'one-core-events', file: 'events.snappy.parquet', columns: ['duration_ms'], isOnOneCore: true },
]

export const JOBS: Job[] = [
  { name: 'orders-snappy', kind: 'columns', file: 'orders.snappy.parquet' },
  { name: 'orders-zstd', kind: 'columns', file: 'orders.zstd.parquet' },
  { name: 'orders-plain', kind: 'columns', file: 'orders.plain.parquet' },
  { name: 'orders-price', kind: 'columns', file: 'orders.snappy.parquet', columns: ['price'] },
  { name: 'events-one', kind: 'columns', file: 'events.snappy.parquet', columns: ['duration_ms'] },
  {
    name: 'events-all',
    kind: 'columns',
    file: 'events.snappy.parquet',
    without: { hyparquet: 'it would make 100 million JavaScript values' },
  },
  { name: 'nested', kind: 'columns', file: 'nested.snappy.parquet' },
  { name: 'wide-one', kind: 'columns', file: 'wide.snappy.parquet', columns: ['f1000'] },
  { name: 'unique-snappy', kind: 'columns', file: 'unique.snappy.parquet' },
  {
    name: 'small-files',
    kind: 'columns',
    file: 'orders.split',
    isFolder: true,
    columns: ['price'],
    without: {
      hyparquet: 'it reads no folders',
      'parquet-wasm': 'it reads no folders',
    },
  },
  {
    name: 'lookup-random',
    kind: 'lookup',
    file: 'orders.snappy.parquet',
    equals: { column: 'user_id', value: 54_321 },
  },
  {
    name: 'lookup-sorted',
    kind: 'lookup',
    file: 'orders.sorted.parquet',
    equals: { column: 'user_id', value: 54_321 },
  },
  {
    name: 'lookup-events',
    kind: 'lookup',
    file: 'events.snappy.parquet',
    equals: { column: 'event_id', value: 3_333_333 },
  },
  ...[...OTHER_KINDS, ...TEXT, ...ON_ONE_CORE].map(
    (job): Job => ({ ...job, kind: 'columns', among: ENGINES_OF_NATIVE_CODE }),
  ),
  { name: '10kB', kind: 'objects', file: '10kB.parquet', among: ['native', 'wasm', 'ts', 'hyparquet'] },
  { name: 'take-1', kind: 'take', file: 'events.snappy.parquet', rowCount: 1 },
  { name: 'take-100', kind: 'take', file: 'events.snappy.parquet', rowCount: 100 },
  { name: 'orders-objects', kind: 'objects', file: 'orders.snappy.parquet' },
  {
    name: 'documents-objects',
    kind: 'objects',
    file: 'documents.parquet',
    among: ['native', 'parquet-wasm', 'hyparquet'],
  },
  { name: 'orders-cursor', kind: 'cursor', file: 'orders.snappy.parquet' },
  { name: 'write-snappy', kind: 'write', file: 'orders.snappy.parquet', codec: 'snappy' },
  {
    name: 'write-zstd',
    kind: 'write',
    file: 'orders.snappy.parquet',
    codec: 'zstd',
    without: { ts: 'it has no ZSTD compressor', hyparquet: 'hyparquet-writer has no ZSTD compressor' },
  },
  ...WRITES_OF_PLAIN_STRINGS.map((job): Job => ({ ...job, kind: 'write', among: ENGINES_OF_NATIVE_CODE })),
  {
    name: 'write-rows',
    kind: 'write',
    file: 'orders.snappy.parquet',
    codec: 'snappy',
    isFromRows: true,
    among: ['native', 'polars', 'duckdb', 'hyparquet'],
  },
]

const namesOf = (jobs: { name: string }[]): string[] => jobs.map(job => job.name)

export const CORE_JOBS = ['orders-snappy', 'orders-zstd', 'orders-plain', 'orders-price', 'events-one', 'nested']

const SEVEN_READS = [...CORE_JOBS, 'wide-one']

/** Those that every engine can do, in a page too. */
export const PORTABLE_JOBS = [...SEVEN_READS, 'unique-snappy']

/** Names for several jobs at once. */
export const JOB_GROUPS = {
  core: CORE_JOBS,
  reads: [...SEVEN_READS, 'events-all', 'small-files', ...namesOf(JOBS.filter(job => job.kind === 'lookup'))],
  kinds: namesOf(OTHER_KINDS),
  text: namesOf(TEXT),
  'one-core': namesOf(ON_ONE_CORE),
  writes: namesOf(JOBS.filter(job => job.kind === 'write' && !job.isFromRows)),
}

export const CHROMIUM_ENGINES = ['wasm', 'ts', 'parquet-wasm', 'hyparquet'] as const
export type ChromiumEngine = (typeof CHROMIUM_ENGINES)[number]

/** One of our engines against the fastest of `peers` on each job. */
export interface Summary {
  ours: EngineName
  peers: EngineName[]
  jobs: string[]
  inChromium?: boolean
}

const NATIVE_PEERS: EngineName[] = ['polars', 'duckdb', 'pyarrow']
const PORTABLE_PEERS: EngineName[] = ['parquet-wasm', 'hyparquet']

export const SUMMARIES: Record<string, Summary> = {
  'Native reads and lookups': { ours: 'native', peers: NATIVE_PEERS, jobs: JOB_GROUPS.reads },
  'Other kinds of files': { ours: 'native', peers: NATIVE_PEERS, jobs: JOB_GROUPS.kinds },
  'Documents and unique strings': { ours: 'native', peers: NATIVE_PEERS, jobs: JOB_GROUPS.text },
  'On one core': { ours: 'native', peers: NATIVE_PEERS, jobs: JOB_GROUPS['one-core'] },
  'Native writes': { ours: 'native', peers: ['polars', 'duckdb'], jobs: JOB_GROUPS.writes },
  'A write of row objects': { ours: 'native', peers: ['polars', 'duckdb', 'hyparquet'], jobs: ['write-rows'] },
  'Native row objects': { ours: 'native', peers: PORTABLE_PEERS, jobs: ['orders-objects', 'documents-objects'] },
  'The hyparquet drop-in': { ours: 'marquetry/hyparquet', peers: ['hyparquet'], jobs: ['orders-objects'] },
  'parquetjs cursor': { ours: 'marquetry/parquetjs', peers: ['dsnp-parquetjs'], jobs: ['orders-cursor'] },
  'WASM reads in Node': { ours: 'wasm', peers: PORTABLE_PEERS, jobs: PORTABLE_JOBS },
  'WASM reads in Chromium': { ours: 'wasm', peers: PORTABLE_PEERS, jobs: PORTABLE_JOBS, inChromium: true },
  'Pure TypeScript reads': { ours: 'ts', peers: ['hyparquet'], jobs: PORTABLE_JOBS },
  'Pure TypeScript reads in Chromium': { ours: 'ts', peers: ['hyparquet'], jobs: PORTABLE_JOBS, inChromium: true },
}

export function jobNamed(name: string): Job {
  const job = JOBS.find(job => job.name === name)
  if (!job) throw new Error(`No job is named ${name}.`)
  return job
}
