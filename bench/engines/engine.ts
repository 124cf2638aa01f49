import { readFileSync } from 'node:fs'
import type { Job, ReadKind, WriteCodec } from '../jobs.js'

/** A finished result. Only the checksum calls `row`, after the timing. */
export interface Decoded {
  rowCount: number
  /** The row's values by column name. */
  row(index: number): unknown
}

/** From a path to a result, with the file opened anew. */
export type Operation = (path: string, job: Job) => Promise<Decoded>

export type Row = Record<string, unknown>

export type Write = (destination: string, codec: WriteCodec) => Promise<unknown>

export interface Engine {
  version: string
  threads: number
  /**
   * Frees results that the garbage collector cannot weigh, which would pile up. It runs off the clock. Engines with
   * hot JavaScript have none and pay for their own collections, since a forced one discards optimised code.
   */
  tidy?: () => void
  /** Where a peer has several ordinary ways, each is timed and the fastest counts. */
  operations: Partial<Record<ReadKind, Operation | Operation[]>>
  /** Loads a file into the engine's own columns, off the clock. */
  prepareWrite?(source: string): Promise<Write>
  /** All that the engine does with the rows is on the clock. */
  rowWriter?(rows: Row[]): Write
}

export const fromRows = (rows: unknown[]): Decoded => ({ rowCount: rows.length, row: index => rows[index] })

export const named = (names: string[], values: unknown[]): object =>
  Object.fromEntries(names.map((name, column) => [name, values[column]]))

const versionIn = (folder: string): string =>
  JSON.parse(readFileSync(new URL(`${folder}/package.json`, import.meta.url), 'utf8')).version

export const ourVersion = (): string => versionIn('../..')

export const versionOf = (packageName: string): string => versionIn(`../node_modules/${packageName}`)

/** What Polars and DuckDB take for a job's files. */
export const patternOf = (path: string, { isFolder }: Job): string => (isFolder ? `${path}/*.parquet` : path)
