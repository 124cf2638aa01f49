// A CRC-32 of values that is the same for every engine. pyarrow_cell.py has its twin.
import { crc32 } from 'node:zlib'
import type { DecodedRun } from '../ts/backend/contract.js'
import type { Decoded } from './engines/engine.js'

const double = new Float64Array(1)

/** Numbers count as doubles and instants as whole milliseconds, which is all that some peers keep. */
function add(crc: number, value: unknown): number {
  if (value === null || value === undefined) return crc32('null', crc)
  if (typeof value === 'string') return crc32(value, add(crc, Buffer.byteLength(value)))
  if (Array.isArray(value)) return value.reduce(add, add(crc, value.length))
  const primitive = value.valueOf()
  if (typeof primitive === 'object') {
    const fields = primitive as Record<string, unknown>
    return Object.keys(fields)
      .sort()
      .reduce((sum, name) => add(sum, fields[name]), crc)
  }
  double[0] = typeof value === 'object' ? Math.floor(Number(primitive)) : Number(primitive)
  return crc32(double, crc)
}

/** Of the row count and of about `checkedRows` evenly spaced rows. */
export function checksum({ rowCount, row }: Decoded, checkedRows: number): number {
  const step = Math.floor(rowCount / checkedRows) + 1
  let crc = add(0, rowCount)
  for (let index = 0; index < rowCount; index += step) crc = add(crc, row(index))
  return crc
}

export function runChecksum({ levels, values, indices }: DecodedRun): number {
  const buffers = [...levels.flatMap(level => [level.validity, level.offsets]), values?.bytes, values?.offsets, indices]
  return buffers.reduce((crc, buffer) => (buffer?.length ? crc32(buffer, crc) : crc), 0)
}
