// What each format gives to `convert`.
import type { Schema, SchemaDescription, Table, WriteData } from '../index.js'
import type { ByteSource } from '../io/source.js'
import type { ConvertOptions } from './options.js'

export type { ConvertOptions }

export interface Input {
  name: string | undefined
  /**
   * The bytes from the start, with gzip undone. May be called again for a second pass. A part that is lent lasts only
   * until the next is asked for, which spares the garbage collector.
   */
  open(manner?: { isLent: boolean }): AsyncIterable<Uint8Array>
  /** The same bytes, to be read at any place. Gzipped input is unpacked into a temporary file for this. */
  seekable(): Promise<ByteSource>
}

export interface ReadContext {
  /** The user's types, which win over inferred ones. */
  schema?: SchemaDescription
  /** The top-level columns that are needed. A format may leave out the others. */
  columns?: string[]
  signal?: AbortSignal
  options: ConvertOptions
  /** Whether another of the input files has one, so that `1.234` has two readings. */
  hasDecimalComma?: boolean
  /**
   * Given if the output can be begun again. A format may then guess types from the first rows; where a later row proves
   * them wrong it calls this, which throws, and is asked to read again without it.
   */
  startOver?(): never
  /** Given if bad lines are to be kept in a file, in place of an error. `ordinal` counts those of an input, from 1. */
  setAside?(input: Input, ordinal: number, bytes: Uint8Array): Promise<void>
}

export interface Rows {
  schema: SchemaDescription
  batches: AsyncIterable<WriteData>
  /** What was decided on the user's behalf, as sentences. */
  notes?: string[]
  /** The columns that only the `schema` option has, which hold nulls. */
  absent?: string[]
  /** The metadata of pandas, if it gives the rows an index. */
  pandas?: string
  hasDecimalComma?: boolean
}

export interface WriteContext extends ConvertOptions {
  /** The same rows once more, with only the columns at these positions. */
  readColumns(positions: number[]): AsyncIterable<Table>
  isTerminal?: boolean
  /** A writer adds what it changed, as sentences. */
  notes: string[]
}

/** `free` spares the garbage collector, for a caller that knows that nothing holds the bytes any more. */
export type Part = Uint8Array & { free?(): void }

export interface Format {
  read(input: Input, context: ReadContext): Promise<Rows>
  write(schema: Schema, tables: AsyncIterable<Table>, options: WriteContext): AsyncIterable<Part | string>
}
