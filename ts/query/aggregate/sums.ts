import type { PrimitiveField } from '../../format/fields.js'
import { toLittleEndian } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnChunk, NumericArray } from '../../table/chunk.js'
import { unfit } from '../columns.js'
import { type Accumulator, nullWhereZero } from './accumulator.js'
import { isFloat, Totals } from './totals.js'

const DOUBLE: PrimitiveField = { name: '', nullable: true, type: 'double', physicalType: 'DOUBLE' }

abstract class OfTotals implements Accumulator {
  abstract readonly field: PrimitiveField
  protected readonly source: PrimitiveField
  protected readonly totals: Totals

  constructor(source: PrimitiveField, use: string) {
    if (!isFloat(source) && !/^(u?int(8|16|32|64)|decimal|null)$/.test(source.type))
      throw unfit(`${use} needs numbers, and this column is of type ${source.type}.`, source.name)
    this.source = source
    this.totals = new Totals(source)
  }

  get byteLength(): number {
    return this.totals.byteLength
  }

  add(chunk: ColumnChunk, groups: Int32Array, groupCount: number): void {
    this.totals.add(chunk, groups, groupCount)
  }

  results(start: number, end: number): ColumnChunk {
    const base = nullWhereZero(this.totals.counts.subarray(start, end))
    return { layout: 'fixed', ...base, values: this.valuesOf(start, end), stride: this.field.typeLength ?? 1 }
  }

  protected abstract valuesOf(start: number, end: number): NumericArray
}

export class Average extends OfTotals {
  readonly field = DOUBLE

  constructor(source: PrimitiveField) {
    super(source, '$avg')
  }

  protected valuesOf(start: number, end: number): Float64Array {
    const { totals, source } = this
    const unit = source.type === 'decimal' ? 10 ** source.scale : 1
    return new Float64Array(end - start).map(
      (_, at) => totals.doubleOf(start + at) / (unit * (totals.counts[start + at] || 1)),
    )
  }
}

function sumField(source: PrimitiveField): PrimitiveField {
  if (isFloat(source)) return DOUBLE
  const { duration } = source
  if (source.type !== 'decimal')
    return { ...DOUBLE, type: 'int64', physicalType: 'INT64', ...(duration && { duration }) }
  // The widest decimals of Arrow.
  const [precision, typeLength] = source.precision <= 38 ? [38, 16] : [76, 32]
  return {
    ...DOUBLE,
    type: 'decimal',
    precision,
    scale: source.scale,
    physicalType: 'FIXED_LEN_BYTE_ARRAY',
    typeLength,
  }
}

export class Sum extends OfTotals {
  readonly field: PrimitiveField

  constructor(source: PrimitiveField) {
    super(source, '$sum')
    this.field = sumField(source)
  }

  protected valuesOf(start: number, end: number): NumericArray {
    const { totals, field } = this
    if (field.type === 'double') return new Float64Array(end - start).map((_, at) => totals.doubleOf(start + at))
    if (field.type !== 'decimal')
      return new BigInt64Array(end - start).map((_, at) =>
        this.#within(start + at, -(2n ** 63n), 2n ** 63n - 1n, 'an int64'),
      )
    const [width, most] = [field.typeLength as number, 10n ** BigInt(field.precision) - 1n]
    const bytes = new Uint8Array((end - start) * width)
    for (let group = start; group < end; group++) {
      const total = this.#within(group, -most, most, `${field.precision} digits`)
      bytes.set(toLittleEndian(total, width).reverse(), (group - start) * width)
    }
    return bytes
  }

  #within(group: number, least: bigint, most: bigint, room: string): bigint {
    const total = this.totals.exactOf(group)
    if (total >= least && total <= most) return total
    throw new ParquetError('OUT_OF_RANGE', `A sum does not fit into ${room}.`, { column: this.source.name })
  }
}
