import type { Box } from '../format/box.js'
import type { Decimal } from '../table/decimal.js'
import type { Timestamp } from '../table/timestamp.js'

export type Operand =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Date
  | Timestamp
  | Decimal
  | { months: number; days: number; milliseconds: number }

export interface Comparisons {
  $eq?: Operand
  $ne?: Operand
  $lt?: Operand
  $lte?: Operand
  $gt?: Operand
  $gte?: Operand
  $in?: readonly Operand[]
  $nin?: readonly Operand[]
  $startsWith?: string | Uint8Array
  $endsWith?: string | Uint8Array
  $contains?: string | Uint8Array
  /** Text is the source of a RegExp, whose flags are `$options`. */
  $regex?: RegExp | string
  $options?: string
  /** What one element of a list must pass: a value, comparisons, or a filter on the members of a struct. */
  $some?: Operand | Comparisons | Filter
  /** Of a map. */
  $hasKey?: Operand
  $intersectsBox?: Box | readonly number[]
  $not?: Comparisons
}

/** Column names and dotted paths with what they must hold. Sibling keys all apply. */
export interface Filter {
  $and?: readonly Filter[]
  $or?: readonly Filter[]
  $not?: Filter
  [column: string]: Operand | Comparisons | Filter | readonly Filter[] | undefined
}
