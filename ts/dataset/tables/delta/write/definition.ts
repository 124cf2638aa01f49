// A table's protocol and metadata once it has new columns, and the fields that its files get.
import { childrenOf, type Field, groupAnnotationOf, primitivesOf, withChildren } from '../../../../format/fields.js'
import { ParquetError } from '../../../../support/errors.js'
import { columnMappingMode, unsupported } from '../protocol.js'
import { type DeltaField, type DeltaType, parseSchema, schemaOf } from '../schema.js'
import { type Definition, FIRST_PROTOCOL, protocolFor } from './features.js'
import { allFields, named, partsOf } from './types.js'

const COLUMN_ID = 'delta.columnMapping.id'
const PHYSICAL_NAME = 'delta.columnMapping.physicalName'
const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId'

const schemaStringOf = (fields: DeltaField[]): string => JSON.stringify({ type: 'struct', fields })

/** Of a table that is yet to be made. */
export const blankDefinition = (): Definition => ({
  protocol: FIRST_PROTOCOL,
  metadata: {
    id: crypto.randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: schemaStringOf([]),
    partitionColumns: [],
    createdTime: Date.now(),
    configuration: {},
  },
})

export const deltaColumnsOf = ({ metadata }: Definition): DeltaField[] => parseSchema(metadata.schemaString)

/** The highest that column mapping has given. */
export function lastColumnId(table: Definition): number {
  const ids = allFields(deltaColumnsOf(table)).map(field => Number(field.metadata?.[COLUMN_ID] ?? 0))
  return ids.reduce((most, id) => Math.max(most, id), Number(table.metadata.configuration[MAX_COLUMN_ID] ?? 0))
}

/** Keeps the very `protocol` and `metadata` of `old` where they need no change. */
export function redefined(old: Definition, columns: DeltaField[], partitionColumns: string[]): Definition {
  const { metadata } = old
  const isSame =
    JSON.stringify([columns, partitionColumns]) === JSON.stringify([deltaColumnsOf(old), metadata.partitionColumns])
  if (isSame) return old
  const fields = structuredClone(columns)
  const configuration = { ...metadata.configuration }
  if (columnMappingMode(old) !== 'none') {
    let lastId = lastColumnId(old)
    for (const field of allFields(fields))
      if (field.metadata?.[PHYSICAL_NAME] === undefined)
        field.metadata = { ...field.metadata, [COLUMN_ID]: ++lastId, [PHYSICAL_NAME]: `col-${crypto.randomUUID()}` }
    configuration[MAX_COLUMN_ID] = String(lastId)
  }
  return {
    protocol: protocolFor(old.protocol, fields),
    metadata: { ...metadata, schemaString: schemaStringOf(fields), partitionColumns, configuration },
  }
}

/** Files must leave out what has the type void, which they cannot do within a list or a map. */
function withoutVoid(fields: Field[]): Field[] {
  return fields.flatMap(field => {
    if (field.type === 'null') return []
    if (!primitivesOf(field).some(leaf => leaf.type === 'null')) return field
    const members = field.type === 'struct' ? withoutVoid(field.fields) : []
    if (members.length > 0) return withChildren(field, members)
    throw new ParquetError('UNSUPPORTED', 'Delta cannot store this column while it has the type void within it.', {
      column: field.name,
    })
  })
}

/** The columns that rows can have, partition columns among them. */
export const rowFieldsOf = (table: Definition): Field[] => withoutVoid(schemaOf(table).fields)

export const fileFieldsOf = (table: Definition): Field[] =>
  rowFieldsOf(table).filter(field => !table.metadata.partitionColumns.some(key => named([field], key)))

function storedWithin(field: Field, type: DeltaType): Field {
  if (typeof type === 'string' || groupAnnotationOf(field)) return field
  if (type.type === 'udt') throw unsupported('a user-defined type under column mapping')
  const [children, parts] = [childrenOf(field), partsOf(type)]
  if (type.type === 'struct') return withChildren(field, mappedFields(children, type.fields))
  return withChildren(
    field,
    children.map((child, index) => storedWithin(child, parts[index])),
  )
}

function mappedFields(fields: Field[], columns: DeltaField[]): Field[] {
  return fields.map(field => {
    const { type, metadata = {} } = named(columns, field.name) as DeltaField
    return {
      ...storedWithin(field, type),
      name: metadata[PHYSICAL_NAME] as string,
      fieldId: metadata[COLUMN_ID] as number,
    }
  })
}

/** Some of the table's columns, under the names and ids that its files and its log give them. */
export const storedFields = (table: Definition, fields: Field[]): Field[] =>
  columnMappingMode(table) === 'none' ? fields : mappedFields(fields, deltaColumnsOf(table))

/** The partition columns, likewise. */
export function storedKeysOf(table: Definition): Field[] {
  const { fields } = schemaOf(table)
  return storedFields(
    table,
    table.metadata.partitionColumns.map(key => named(fields, key) as Field),
  )
}
