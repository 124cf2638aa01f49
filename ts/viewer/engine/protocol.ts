// What the page asks of the data. An engine answers in the page itself, or in the command that serves the page, so
// every question and answer is plain JSON.
import type { Rule } from '../../display/plan.js'
import type { Field } from '../../index.js'

export type Fact = [term: string, value: string | undefined]

export interface Overview {
  name: string
  fields: Field[]
  rowCount: number
  byteLength: number
  rowGroupCount: number
  /** Of a folder or a table. */
  fileCount?: number
  /** The highest number that a row has in its file. */
  lastRow: number
  /** Whether any file is. */
  isEncrypted: boolean
  facts: Fact[]
  keyValues: [key: string, value: string][]
  /** Of a single file: the columns and rows that the race reads. */
  course?: { columns: number[]; limit: number }
}

/** Columns go by their positions, since names may repeat. */
export interface Query {
  where: string
  sort?: { column: number; descending: boolean }
}

/** A sorted result is found in stretches of so many rows, each by a scan. No block of the grid crosses from one to the next. */
export const STRETCH_ROWS = 2 ** 15
/** The code of the failure of `block` and `value` for sorted rows that `seek` has to find first. */
export const NOT_SOUGHT = 'NOT_SOUGHT'
/** The code of a failure whose message the user must agree to, before the question is asked again. */
export const UNCONFIRMED = 'UNCONFIRMED'

export interface Found {
  count: number
  /** Why some row groups could not be tested. */
  damage: string[]
}

export interface CellText {
  text: string
  kind?: 'null' | 'fault'
}

export interface Block {
  /** The number of each row in its file, and in a folder or a table the name of that file. */
  rows: number[]
  files?: string[]
  columns: CellText[][]
}

export interface WholeValue {
  text: string
  kind?: CellText['kind'] | 'nested'
  /** The filter that keeps the rows with this value, if there is one. */
  condition?: string
}

export interface Piece {
  name: string
  byteLength: number
  encodings: string[]
  /** If only some pages are read: where they start and how long they are, as shares of the chunk. */
  readShares?: [start: number, length: number][]
}

export interface Band {
  /** Counted through all the files. */
  index: number
  rowCount: number
  skippedBy?: Rule | 'partition'
  pieces: Piece[]
}

export interface Plan {
  summary: string
  advice: string[]
  rules: NonNullable<Band['skippedBy']>[]
  skipsPages: boolean
  firstRead: number | undefined
}

export interface Bar {
  label: string
  /** Where a bin of a histogram ends. */
  end?: string
  count: number
  condition?: string
}

export interface Profile {
  facts: Fact[]
  histogram?: Bar[]
  commonest?: Bar[]
}

interface Profiled {
  where: string
  column: number
  /** Counts the column itself and then what lies within it, as `targetsOf` lists them. */
  part: number
}

export type SaveFormat = 'parquet' | 'csv'

/** Each call's question and answer. */
export interface Calls {
  /** The most bytes that reading these columns of the matches would fetch over the network. */
  cost: [{ where: string; columns: number[] }, number]
  profileCost: [Profiled, number]
  seekCost: [{ query: Query; row: number }, number]
  search: [Query, Found]
  /** Finds the stretch of a sorted result that holds `row`. `search` finds the first. */
  seek: [{ query: Query; row: number }, null]
  block: [{ query: Query; start: number; count: number; columns: number[] }, Block]
  value: [{ query: Query; row: number; column: number }, WholeValue]
  profile: [Profiled, Profile]
  plan: [{ where: string }, Plan]
  bands: [{ where: string; start: number; count: number }, Band[]]
  chunk: [{ where: string; band: number; piece: number }, { title: string; place: string; facts: Fact[] }]
  /** The file goes to `onBytes`. The answer is what the user should know of it. */
  save: [{ query: Query; columns: number[]; format: SaveFormat; dropEncryption?: boolean }, string[]]
}

export type Question<Name extends keyof Calls> = Calls[Name][0]
export type Answer<Name extends keyof Calls> = Calls[Name][1]

export interface Task {
  signal: AbortSignal
  /** From 0 to 1. */
  onProgress?(share: number): void
  onBytes?(bytes: Uint8Array): void | Promise<void>
}

export interface Engine {
  overview: Overview
  ask<Name extends keyof Calls>(name: Name, question: Question<Name>, task: Task): Promise<Answer<Name>>
  close(): void
}
