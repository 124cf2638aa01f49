// VARIANT values in hyparquet's forms.

import type { StructField } from '../../format/fields.js'
import { placed } from '../../support/errors.js'
import { nearestNumber } from '../../table/decimal.js'
import type { Row } from '../../table/table.js'
import { variantAssembler } from '../../table/variant/unshred.js'
import { parserOf } from './parsers.js'
import type { ParquetParsers } from './types.js'

export function variantConverter(field: StructField, parsers?: Partial<ParquetParsers>): (stored: Row) => unknown {
  const assemble = variantAssembler(field, {
    int64: value => value,
    decimal: nearestNumber,
    date: parserOf('dateFromDays', parsers),
    time: microseconds => microseconds,
    timestamp: (ticks, unit) =>
      parserOf(unit === 'us' ? 'timestampFromMicroseconds' : 'timestampFromNanoseconds', parsers)(ticks),
    uuid: parserOf('uuidFromBytes', parsers),
  })
  return stored => {
    try {
      return assemble(stored)
    } catch (error) {
      throw placed(error, { column: field.name })
    }
  }
}
