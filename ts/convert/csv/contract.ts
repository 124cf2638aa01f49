// The job that turns a block of whole rows into columns. native/text/csv.cpp and columns.ts both do it.
//
// A job reads only values in their plainest spelling, and lists the other cells for inference to judge. It may list any
// cell instead of reading it, so a conversion gives the same result whichever does the job.

/** Which rows without a value are rows of nulls. */
export const KeptEmptyRows = { NONE: 0, SEPARATORS: 1, ALL: 2 } as const

export interface Syntax {
  delimiter: Uint8Array
  /** Whether spaces at the start of a cell are no part of it. */
  skipsSpaces: boolean
}

export interface Dialect extends Syntax {
  /** Then `""` is null, as the file has no other way to say so. */
  quotesEveryCell: boolean
  /** A row with fewer cells is a problem. Other rows are padded with nulls. */
  leastCellCount: number
  keptEmptyRows: number
  nullValues: Uint8Array[]
}

/** What the start of a file has told. */
export interface Layout {
  delimiter: string
  dialect: Dialect
  names: string[]
  /** For each column, whether the header left its name out. */
  isUnnamed: boolean[]
  /** How many names lost the apostrophe that guarded them. */
  unguardedCount: number
  /** The byte and the line at which the rows below the header start. */
  dataStart: number
  dataLine: number
  notes: string[]
}

export const Kind = {
  SKIP: 0,
  LIST: 1,
  TEXT: 2,
  BOOLEAN: 3,
  INT32: 4,
  DATE: 5,
  INT64: 6,
  DOUBLE: 7,
  TIMESTAMP: 8,
} as const

/** What to make of a column. The detail is the decimal mark of a double, or the digits of a timestamp's unit. */
export type Reading = [kind: number, detail: number]

/** The cells that a job has read. */
export interface Values {
  validity: Uint8Array
  presentCount: number
  /** Text, or an item for each row. A boolean takes a byte. */
  bytes: Uint8Array
  offsets?: Int32Array
}

export interface ParsedColumn {
  values?: Values
  /**
   * The row, start and end of each cell that is neither null nor read, with its quotes. Of the values that are read, it
   * has the first of each shape, such as each count of digits, since the others can tell inference nothing new.
   */
  listed: Uint32Array
}

export const Problem = { NONE: 0, QUOTES: 1, CELL_COUNT: 2, PADDING: 3 } as const

/** The most nulls that a block may gain from short rows. */
export const MAX_PADDING = 2 ** 24

export interface Parsed {
  problem: number
  problemCellCount: number
  /** Before the row that has the problem, or else in all. */
  lineCount: number
  droppedCount: number
  nullRowCount: number
  /** For each row, the line ends before it. */
  lines: Uint32Array
  columns: ParsedColumn[]
}

export interface Parser {
  threads: number
  allocate(byteLength: number): Uint8Array
  release(bytes: Uint8Array): void
  parse(bytes: Uint8Array, dialect: Dialect, readings: Reading[]): Promise<Parsed>
}
