// The `schema` option on a table. Its log speaks of the table's own types, and the dataset has those that were chosen.
import { childrenOf, type Field, isPrimitive } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { readValues } from '../../table/values.js'
import { fitsAsItIs } from '../../write/schema/fields.js'
import type { FieldDescription } from '../../write/schema/schema-builder.js'
import { checkShape, constantChunk } from '../schema/adapt.js'
import { primitiveAdapter } from '../schema/convert.js'
import { checkNames, settle } from '../schema/settle.js'
import type { FileList, TableFile } from './format.js'

type Constants = TableFile['constants']

async function convertConstant(value: unknown, from: Field, to: Field): Promise<unknown> {
  checkShape(to, from)
  if (value === null || !isPrimitive(from) || !isPrimitive(to)) return value
  return readValues(to, await primitiveAdapter(to, from)(constantChunk(from, value, 1)), {}, 0, 1)[0]
}

export async function withChosenTypes(list: FileList, chosen: readonly FieldDescription[]): Promise<FileList> {
  const own = list.fields
  const columns = { fields: [...own], clashes: new Map(), settled: [] }
  checkNames(columns, chosen)
  settle(columns, chosen)
  const isSame = (field: Field, index: number): boolean =>
    field.name === own[index]?.name && fitsAsItIs(own[index], field)
  const fields = columns.fields.map((field, index) => (isSame(field, index) ? own[index] : field))
  const changed = own.flatMap((from, index) => (from === fields[index] ? [] : { from, to: fields[index] }))
  const hasDefault = (field: Field): boolean =>
    !!list.defaults?.has(field.fieldId as number) || childrenOf(field).some(hasDefault)
  for (const { from } of changed.filter(({ from }) => hasDefault(from)))
    throw new ParquetError('UNSUPPORTED', 'A column that has a default keeps its type.', { column: from.name })

  const converted = new Map<Constants, Constants>()
  for (const constants of new Set(list.files.map(file => file.constants))) {
    const values = constants && new Map(constants)
    for (const { from, to } of changed)
      if (values?.delete(from.name)) values.set(to.name, await convertConstant(constants?.get(from.name), from, to))
    converted.set(constants, values)
  }
  const keptNames = new Set(fields.filter((field, index) => field === own[index]).map(field => field.name))
  const files = list.files.map(
    (file): TableFile => ({
      path: file.path,
      byteLength: file.byteLength,
      rowCount: file.rowCount,
      deletedRowCount: file.deletedRowCount,
      constants: converted.get(file.constants),
      checkStored: file.checkStored?.bind(file),
      loadBytes: file.loadBytes?.bind(file),
      loadDeletedRows: file.loadDeletedRows?.bind(file),
      boundsOf: leaf => (keptNames.has(leaf.path[0]) ? file.boundsOf?.(leaf) : undefined),
      mayPass: test => !keptNames.has(test.path[0]) || (file.mayPass?.(test) ?? true),
    }),
  )
  return { ...list, fields, files, storedFields: [...own, ...fields.slice(own.length)] }
}
