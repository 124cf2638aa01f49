// What is measured, and which comparisons are drawn from it.
import type { EngineName } from './engines/index.js'

/** An engine takes part in a job if it has an operation for the job's kind. */
export type ReadKind = 'columns' | 'objects' | 'lookup' | 'take' | 'cursor'

export type WriteCodec = 'snappy' | 'zstd'

export interface Job {
  name: string
  kind: ReadKind | 'write'
  /** In the folder that make.py fills. */
  file: string
  /** The file is a folder of files. */
  isFolder?: boolean
  columns?: string[]
  /** For a lookup. */
  equals?: { column: string; value: number }
  /** For a take from a file that is already open: how many random rows. */
  rowCount?: number
  /** For a write of the file's table. */
  codec?: WriteCodec
  /** Engines that are left out, each with the reason. */
  without?: Partial<Record<EngineName, string>>
}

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
  { name: 'take-1', kind: 'take', file: 'events.snappy.parquet', rowCount: 1 },
  { name: 'take-100', kind: 'take', file: 'events.snappy.parquet', rowCount: 100 },
  { name: 'orders-objects', kind: 'objects', file: 'orders.snappy.parquet' },
  { name: 'orders-cursor', kind: 'cursor', file: 'orders.snappy.parquet' },
  { name: 'write-snappy', kind: 'write', file: 'orders.snappy.parquet', codec: 'snappy' },
  {
    name: 'write-zstd',
    kind: 'write',
    file: 'orders.snappy.parquet',
    codec: 'zstd',
    without: { ts: 'it has no ZSTD compressor', hyparquet: 'hyparquet-writer has no ZSTD compressor' },
  },
]

export const CORE_JOBS = ['orders-snappy', 'orders-zstd', 'orders-plain', 'orders-price', 'events-one', 'nested']

const LOOKUP_JOBS = JOBS.filter(job => job.kind === 'lookup').map(job => job.name)

const WRITE_JOBS = JOBS.filter(job => job.kind === 'write').map(job => job.name)

const WASM_JOBS = CORE_JOBS.filter(job => job !== 'orders-plain')

export const CHROMIUM_JOBS = [...CORE_JOBS, 'wide-one']
export const CHROMIUM_ENGINES = ['wasm', 'ts', 'parquet-wasm', 'hyparquet'] as const
export type ChromiumEngine = (typeof CHROMIUM_ENGINES)[number]

/** One of our engines against the fastest of `peers` on each job. */
export interface Summary {
  ours: EngineName
  peers: EngineName[]
  jobs: string[]
  inChromium?: boolean
}

export const SUMMARIES: Record<string, Summary> = {
  'Native reads': { ours: 'native', peers: ['polars', 'duckdb'], jobs: CORE_JOBS },
  'Native lookups': { ours: 'native', peers: ['polars', 'duckdb'], jobs: LOOKUP_JOBS },
  'Native small files': { ours: 'native', peers: ['polars', 'duckdb'], jobs: ['small-files'] },
  'Native writes': { ours: 'native', peers: ['polars', 'duckdb'], jobs: WRITE_JOBS },
  'Native row objects': { ours: 'native', peers: ['hyparquet', 'parquet-wasm'], jobs: ['orders-objects'] },
  'The hyparquet drop-in': { ours: 'marquetry/hyparquet', peers: ['hyparquet'], jobs: ['orders-objects'] },
  'parquetjs cursor': { ours: 'marquetry/parquetjs', peers: ['dsnp-parquetjs'], jobs: ['orders-cursor'] },
  'WASM reads in Node': { ours: 'wasm', peers: ['parquet-wasm', 'hyparquet'], jobs: WASM_JOBS },
  'WASM reads in Chromium': { ours: 'wasm', peers: ['parquet-wasm', 'hyparquet'], jobs: WASM_JOBS, inChromium: true },
  'Pure TypeScript reads in Chromium': { ours: 'ts', peers: ['hyparquet'], jobs: CHROMIUM_JOBS, inChromium: true },
  'Pure TypeScript reads': { ours: 'ts', peers: ['hyparquet'], jobs: [...CORE_JOBS, 'wide-one'] },
}

export function jobNamed(name: string): Job {
  const job = JOBS.find(job => job.name === name)
  if (!job) throw new Error(`No job is named ${name}.`)
  return job
}
