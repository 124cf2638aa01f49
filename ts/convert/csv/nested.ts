// Lists, maps and structs, which stand in a cell as JSON.
import { type Field, groupAnnotationOf } from '../../format/fields.js'
import { Misfit } from '../../table/misfit.js'
import { BadRow, parseJson } from '../json/parse.js'
import { valueConverter } from '../json/values.js'
import type { CellParser } from './chunks.js'

export function jsonParser(field: Field): CellParser {
  const convert = valueConverter(field, true)
  return cell => {
    try {
      return convert(parseJson(cell))
    } catch (error) {
      if (!(error instanceof BadRow)) throw error
      // A variant that is a string is written bare.
      if (groupAnnotationOf(field) === 'variant' && error.code === 'INVALID_VALUE') return cell
      throw new Misfit(`The JSON ${error.message}`)
    }
  }
}
