// The values of a Variant column, each in the form that a column of its type would have.
import type { PrimitiveField, PrimitiveType, StructField } from '../../format/fields.js'
import type { ColumnChunk } from '../chunk.js'
import { bytesConverter, numberConverter, type ValueOptions } from '../scalars.js'
import type { Scalars } from './decode.js'
import { type StoredGroup, variantAssembler } from './unshred.js'

export function scalarsFor(options: ValueOptions): Scalars {
  const convert = (type: PrimitiveType, stored: number | bigint): unknown =>
    numberConverter(type as PrimitiveField, options)?.(stored as never) ?? stored
  const uuid = bytesConverter({ type: 'uuid' } as PrimitiveField, options)
  return {
    int64: value => convert({ type: 'int64' }, value),
    decimal: (unscaled, scale) => convert({ type: 'decimal', precision: 38, scale }, unscaled),
    date: epochDay => convert({ type: 'date' }, epochDay),
    time: ticks => convert({ type: 'time', unit: 'us', utc: false }, ticks),
    timestamp: (ticks, unit, utc) => convert({ type: 'timestamp', unit, utc }, ticks),
    uuid: bytes => uuid(bytes, 0, bytes.length),
  }
}

type ValueReader = (
  field: StructField,
  chunk: ColumnChunk,
  options: ValueOptions,
  start: number,
  end: number,
) => ArrayLike<unknown>

/** `readStored` is passed in, as the module that has it loads this one. */
export const variantReader =
  (readStored: ValueReader): ValueReader =>
  (field, chunk, options, start, end) => {
    // A Variant marks its own text, and its stored parts must stay bytes.
    const { int64, decimal, timestamp } = options
    const assemble = variantAssembler(field, scalarsFor(options))
    const stored = readStored({ ...field, annotation: undefined }, chunk, { int64, decimal, timestamp }, start, end)
    return (stored as (StoredGroup | null)[]).map(slot => slot && assemble(slot))
  }
