import { PhysicalType } from '../../format/enums.js'
import { describe, invalidArgument, ParquetError } from '../../support/errors.js'
import {
  type FieldDefinition,
  ORIGINAL_TYPES,
  type OriginalType,
  type PrimitiveType,
  type SchemaDefinition,
} from './definition.js'
import { fromJsonSchema, type JsonSchema } from './json-schema.js'

export interface ParquetField extends Omit<FieldDefinition, 'type' | 'optional' | 'repeated' | 'fields'> {
  name: string
  path: string[]
  primitiveType?: PrimitiveType
  originalType?: OriginalType
  repetitionType: 'REQUIRED' | 'OPTIONAL' | 'REPEATED'
  rLevelMax: number
  dLevelMax: number
  isNested?: boolean
  fieldCount?: number
  fields?: Record<string, ParquetField>
}

type Parent = Pick<ParquetField, 'path' | 'rLevelMax' | 'dLevelMax'>

const INTERVAL_BYTES = 12
const INT64_DIGITS = 18

const isOriginal = (type: string): type is OriginalType => Object.hasOwn(ORIGINAL_TYPES, type)

function storageOf(definition: FieldDefinition, path: string[]): Partial<ParquetField> {
  const { type = '', typeLength, precision, scale } = definition
  const wrong = (reason: string) => new ParquetError('INVALID_ARGUMENT', reason, { column: path.join('.') })
  if (type === 'FIXED_LEN_BYTE_ARRAY' && !typeLength) throw wrong('FIXED_LEN_BYTE_ARRAY needs a typeLength.')
  if (Object.hasOwn(PhysicalType, type)) return { primitiveType: type as PrimitiveType }
  if (!isOriginal(type) || !ORIGINAL_TYPES[type][1]) throw wrong(`Invalid parquet type: ${describe(type)}.`)
  const storage = { originalType: type, primitiveType: ORIGINAL_TYPES[type][1] }
  if (type === 'INTERVAL') return { ...storage, typeLength: INTERVAL_BYTES }
  if (type !== 'DECIMAL') return storage
  if (!precision) throw wrong('DECIMAL needs a precision.')
  const primitiveType = typeLength ? 'FIXED_LEN_BYTE_ARRAY' : precision > INT64_DIGITS ? 'BYTE_ARRAY' : 'INT64'
  return { ...storage, primitiveType, scale: scale ?? 0 }
}

function buildField(name: string, definition: FieldDefinition, parent: Parent): ParquetField {
  const { type, optional, repeated, fields, ...settings } = definition
  const field: ParquetField = {
    ...settings,
    name,
    path: [...parent.path, name],
    repetitionType: repeated ? 'REPEATED' : optional ? 'OPTIONAL' : 'REQUIRED',
    rLevelMax: parent.rLevelMax + (repeated ? 1 : 0),
    dLevelMax: parent.dLevelMax + (repeated || optional ? 1 : 0),
  }
  if (!fields) return { encoding: 'PLAIN', compression: 'UNCOMPRESSED', ...field, ...storageOf(definition, field.path) }
  if (type === 'LIST' || type === 'MAP') field.originalType = type
  return { ...field, isNested: true, fieldCount: Object.keys(fields).length, fields: buildFields(fields, field) }
}

const buildFields = (definitions: SchemaDefinition, parent: Parent): Record<string, ParquetField> =>
  Object.fromEntries(Object.entries(definitions).map(([name, field]) => [name, buildField(name, field, parent)]))

export const childrenOf = ({ fields = {} }: Pick<ParquetField, 'fields'>): ParquetField[] => Object.values(fields)

const withDescendants = (field: ParquetField): ParquetField[] => [field, ...childrenOf(field).flatMap(withDescendants)]

export class ParquetSchema {
  schema: SchemaDefinition
  fields: Record<string, ParquetField>
  /** Every group and column, depth first. */
  fieldList: ParquetField[]

  // biome-ignore lint/complexity/useArrowFunction: programs also call it with `new`
  static fromJsonSchema = function (jsonSchema: JsonSchema): ParquetSchema {
    return new ParquetSchema(fromJsonSchema(jsonSchema))
  }

  constructor(schema: SchemaDefinition) {
    if (typeof schema !== 'object' || schema === null) throw invalidArgument('the schema', 'an object', schema)
    this.schema = schema
    this.fields = buildFields(schema, { path: [], rLevelMax: 0, dLevelMax: 0 })
    this.fieldList = childrenOf(this).flatMap(withDescendants)
  }

  /** A path is an array of names, or names joined by commas. */
  findField(path: string | string[]): ParquetField {
    return this.findFieldBranch(path).at(-1) as ParquetField
  }

  findFieldBranch(path: string | string[]): ParquetField[] {
    const branch: ParquetField[] = []
    for (const name of typeof path === 'string' ? path.split(',') : path) {
      const { fields = {} } = branch.at(-1) ?? this
      if (!Object.hasOwn(fields, name)) {
        throw new ParquetError('UNKNOWN_COLUMN', 'The schema has no such field.', { column: String(path) })
      }
      branch.push(fields[name])
    }
    return branch
  }
}
