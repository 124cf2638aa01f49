import { describe, ParquetError } from '../support/errors.js'
import { Decimal } from './decimal.js'
import { Timestamp } from './timestamp.js'

/** A value that does not fit its column. Whoever knows the row turns it into a ParquetError. */
export class Misfit extends Error {
  path: string[] | undefined

  constructor(reason: string, path?: string[]) {
    super(reason)
    this.path = path
  }
}

/** A `row` of NaN is one that is not known. */
export function inRow(error: unknown, row: number): unknown {
  if (!(error instanceof Misfit)) return error
  return new ParquetError('INVALID_VALUE', error.message, {
    row: Number.isNaN(row) ? undefined : row,
    column: error.path?.length ? error.path.join('.') : undefined,
  })
}

export function refuse(expected: string, value: unknown): never {
  const isShown =
    value instanceof Decimal || value instanceof Timestamp || (value instanceof Date && !Number.isNaN(value.getTime()))
  throw new Misfit(`Expected ${expected}, but received ${isShown ? value.toJSON() : describe(value)}.`)
}
