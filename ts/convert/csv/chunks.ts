// From the cells of a column to a chunk of its type.
import { packFlags } from '../../format/bitmap.js'
import type { ColumnChunk, Field } from '../../index.js'
import { refuse } from '../../table/misfit.js'
import { NOT_FINITE } from '../../table/parse.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import { DOUBLE_DIGITS, POINT, TRUTH, withDecimalPoint, ZERO } from './infer.js'

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i

/** Text that is not of the type stays text, which the builder refuses. */
function parserFor({ type }: Field, hasDecimalComma: boolean): (cell: string) => unknown {
  const numeric = (cell: string): string => (hasDecimalComma ? withDecimalPoint(cell) : cell).trim()
  if (/^u?int\d+$/.test(type)) return cell => (/^\s*[+-]?\d+\s*$/.test(cell) ? BigInt(cell) : cell)
  if (type === 'decimal') return numeric
  if (type === 'boolean') return cell => (TRUTH.test(cell.trim()) ? /t/i.test(cell) : cell)
  if (type === 'binary')
    return cell =>
      /^0x(?:[\da-f]{2})*$/i.test(cell) ? Buffer.from(cell.slice(2), 'hex') : refuse('0x and hex digits', cell)
  if (!/^float|^double/.test(type)) return cell => cell
  return cell => {
    const text = numeric(cell)
    return (NUMBER.test(text) && Number.isFinite(Number(text))) || NOT_FINITE.test(text) ? Number(text) : cell
  }
}

/** For any type. `onMisfit` gets the index of the row. */
export function buildChunk(
  rows: string[][],
  column: number,
  field: Field,
  hasDecimalComma: boolean,
  onMisfit: (error: unknown, row: number) => never,
): ColumnChunk {
  const builder = new ChunkBuilder(field, [field.name], { bytes: 0 })
  const parse = parserFor(field, hasDecimalComma)
  try {
    for (const row of rows) builder.add(row[column] === '' ? null : parse(row[column]))
  } catch (error) {
    onMisfit(error, builder.length)
  }
  return builder.finish()
}

/** `Number`, but faster for a few digits: they and their power of ten are exact, so the division rounds correctly. */
function toNumber(cell: string): number {
  if (cell.length > DOUBLE_DIGITS) return Number(cell)
  let digits = 0
  let divisor = 0
  for (let at = 0; at < cell.length; at++) {
    const code = cell.charCodeAt(at)
    if (code >= ZERO && code <= ZERO + 9) {
      digits = 10 * digits + (code - ZERO)
      divisor *= 10
    } else if (code === POINT) divisor = 1
    else return Number(cell)
  }
  return digits / (divisor || 1)
}

/** For an INT64 or DOUBLE column whose cells inference has checked. It makes no BigInt for a short integer. */
export function numberChunk(rows: string[][], column: number, isInteger: boolean): ColumnChunk {
  const { length } = rows
  const values = isInteger ? new BigInt64Array(length) : new Float64Array(length)
  const halves = new Int32Array(values.buffer)
  const isPresent = new Uint8Array(length)
  let nullCount = length
  for (let row = 0; row < length; row++) {
    const cell = rows[row][column]
    if (cell === '') continue
    isPresent[row] = 1
    nullCount--
    if (!isInteger) values[row] = toNumber(cell)
    else if (cell.length > DOUBLE_DIGITS) values[row] = BigInt(cell)
    else {
      const value = toNumber(cell)
      halves[2 * row] = value
      halves[2 * row + 1] = Math.floor(value / 2 ** 32)
    }
  }
  return {
    layout: 'fixed',
    length,
    nullCount,
    validity: nullCount > 0 ? packFlags(isPresent) : null,
    values,
    stride: 1,
  }
}

/** For an inferred text column, in one call to the encoder. Undefined unless all of it is ASCII. */
export function asciiChunk(rows: string[][], column: number): ColumnChunk | undefined {
  const { length } = rows
  const offsets = new Int32Array(length + 1)
  const isPresent = new Uint8Array(length)
  let [text, nullCount] = ['', 0]
  for (let row = 0; row < length; row++) {
    const cell = rows[row][column]
    if (cell === '') nullCount++
    else isPresent[row] = 1
    text += cell
    offsets[row + 1] = text.length
  }
  const values = new TextEncoder().encode(text)
  if (values.length !== text.length) return undefined
  return { layout: 'binary', length, nullCount, validity: nullCount > 0 ? packFlags(isPresent) : null, offsets, values }
}
