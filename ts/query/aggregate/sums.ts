// From the kernels' sums and counts to the columns of `$sum` and `$avg`.
import type { Vector } from '../../backend/query-contract.js'
import { isFloat, type PrimitiveField } from '../../format/fields.js'
import { signedBigEndian, toLittleEndian } from '../../format/numbers.js'
import { Order } from '../../format/order.js'
import { viewOf } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { unfit } from '../columns.js'

export const DOUBLE: PrimitiveField = { name: '', nullable: true, type: 'double', physicalType: 'DOUBLE' }

export function checkSummable(source: PrimitiveField, use: string): void {
  if (!isFloat(source) && !/^(u?int(8|16|32|64)|decimal|null)$/.test(source.type))
    throw unfit(`${use} needs numbers, and this column is of type ${source.type}.`, source.name)
}

export function sumField(source: PrimitiveField): PrimitiveField {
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

function sumReader({ order, width, bytes }: Vector): (group: number) => number | bigint {
  const view = viewOf(bytes)
  if (order === Order.FLOAT) return group => view.getFloat64(8 * group, true)
  if (order === Order.SIGNED) return group => view.getBigInt64(8 * group, true)
  return group => signedBigEndian(bytes, group * width, (group + 1) * width)
}

/** As values of `sumField(source)`. */
export function sumsOf(source: PrimitiveField, sums: Vector): Vector {
  const field = sumField(source)
  const overflow = (room: string): ParquetError =>
    new ParquetError('OUT_OF_RANGE', `A sum does not fit into ${room}.`, { column: source.name })
  if (field.type !== 'decimal') {
    if (sums.order === Order.DECIMAL) throw overflow('an int64')
    return sums
  }
  const [width, most, sumOf] = [field.typeLength as number, 10n ** BigInt(field.precision) - 1n, sumReader(sums)]
  const bytes = new Uint8Array(sums.count * width)
  const view = viewOf(bytes)
  for (let group = 0, end = width; group < sums.count; group++, end += width) {
    const total = sumOf(group) as bigint
    if (total < -most || total > most) throw overflow(`${field.precision} digits`)
    if (sums.order === Order.DECIMAL) bytes.set(toLittleEndian(total, width).reverse(), end - width)
    else {
      if (total < 0n) bytes.fill(255, end - width, end)
      view.setBigInt64(end - 8, total)
    }
  }
  return { ...sums, order: Order.DECIMAL, width, bytes }
}

export function averagesOf(source: PrimitiveField, sums: Vector, counts: Vector): Vector {
  const unit = source.type === 'decimal' ? 10 ** source.scale : 1
  const [sumOf, countOf] = [sumReader(sums), sumReader(counts)]
  const averages = new Float64Array(sums.count)
  for (let group = 0; group < averages.length; group++)
    averages[group] = Number(sumOf(group)) / (unit * (Number(countOf(group)) || 1))
  return { ...sums, order: Order.FLOAT, width: 8, bytes: new Uint8Array(averages.buffer) }
}
