// From Delta's schema to fields.
import type { Field } from '../../../format/fields.js'
import { ParquetError, quote } from '../../../support/errors.js'
import { isPlainObject } from '../../../support/validate.js'
import { MAX_DEPTH, resolveFields } from '../../../write/schema/fields.js'
import type { FieldDescription } from '../../../write/schema/schema-builder.js'
import type { MappedField, StatedColumns } from '../../schema/describe.js'
import { columnMappingMode, unsupported } from './protocol.js'
import type { TableState } from './state.js'

export type DeltaType =
  | string
  | { type: 'struct'; fields: DeltaField[] }
  | { type: 'array'; elementType: DeltaType; containsNull: boolean }
  | { type: 'map'; keyType: DeltaType; valueType: DeltaType; valueContainsNull: boolean }
  | { type: 'udt'; sqlType: DeltaType }

export interface DeltaField {
  name: string
  type: DeltaType
  nullable: boolean
  metadata?: Record<string, unknown>
}

export interface DeltaSchema extends StatedColumns {
  fields: Field[]
  /** The name of a column or of a member of a struct in files, statistics and partition values, by its path. */
  physicalPathOf(path: string[]): string[]
  /** Whether some column has had a narrower type. */
  isWidened: boolean
}

type Type = Omit<FieldDescription, 'name'>

const PRIMITIVES = new Map<string, Type>([
  ['byte', { type: 'int8' }],
  ['short', { type: 'int16' }],
  ['integer', { type: 'int32' }],
  ['long', { type: 'int64' }],
  ['timestamp', { type: 'timestamp', unit: 'us', utc: true }],
  ['timestamp_ntz', { type: 'timestamp', unit: 'us', utc: false }],
  ['void', { type: 'null' }],
  ...(['string', 'float', 'double', 'boolean', 'binary', 'date', 'variant'] as const).map((type): [string, Type] => [
    type,
    { type },
  ]),
])

const INTEGERS = ['byte', 'short', 'integer', 'long']
const INTEGER_DIGITS = [3, 5, 10, 19]

const damaged = (what: string): ParquetError =>
  new ParquetError('CORRUPT_METADATA', `The table's schema is damaged: ${what}`)

function primitiveOf(name: string): Type {
  const [, precision, scale] = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name) ?? []
  if (precision) return { type: 'decimal', precision: Number(precision), scale: Number(scale) }
  const type = PRIMITIVES.get(/^(var)?char\(\d+\)$/.test(name) ? 'string' : name)
  if (!type) throw unsupported(`the type ${quote(name)}`)
  return type
}

/** The changes that the protocol lists. Its previews allowed any decimal that holds an integer type. */
function isWidening(from: string, to: string): boolean {
  const [rank, wide] = [INTEGERS.indexOf(from), primitiveOf(to)]
  if (wide.type === 'decimal') {
    const { precision = 0, scale = 0 } = primitiveOf(rank < 0 ? from : `decimal(${INTEGER_DIGITS[rank]},0)`)
    const [wholeDigits, wideScale] = [Number(wide.precision) - Number(wide.scale), Number(wide.scale)]
    return precision > 0 && wideScale >= scale && wholeDigits >= precision - scale
  }
  if (to === 'double') return from === 'float' || (rank >= 0 && from !== 'long')
  return (rank >= 0 && rank <= INTEGERS.indexOf(to)) || (from === 'date' && to === 'timestamp_ntz')
}

class SchemaReader {
  isWidened = false
  readonly #mode: string
  #fieldCount = 0

  constructor(mode: string) {
    this.#mode = mode
  }

  fields(fields: DeltaField[], depth: number): [FieldDescription[], MappedField[]] {
    if (!Array.isArray(fields) || !fields.every(isPlainObject)) throw damaged('a struct has no list of fields.')
    const both = (fields as DeltaField[]).map(field => this.#field(field, depth))
    return [both.map(([field]) => field), both.map(([, mapped]) => mapped)]
  }

  #field({ name, type, nullable, metadata }: DeltaField, depth: number): [FieldDescription, MappedField] {
    const changes = metadata?.['delta.typeChanges']
    for (const change of Array.isArray(changes) ? changes : []) {
      const [from, to] = [String(change?.fromType), String(change?.toType)]
      if (!isWidening(from, to))
        throw unsupported(`a change of the type of ${quote(String(name))} from ${from} to ${to}`)
      this.isWidened = true
    }
    const isMapped = this.#mode !== 'none'
    const physicalName = isMapped ? metadata?.['delta.columnMapping.physicalName'] : name
    // By name, ids only tie a field to its mapping.
    const fieldId = this.#mode === 'id' ? metadata?.['delta.columnMapping.id'] : ++this.#fieldCount
    if (typeof physicalName !== 'string' || !Number.isInteger(fieldId))
      throw damaged(`the field ${quote(String(name))} lacks its name or its id.`)
    const [own, fields] = this.#type(type, depth + 1)
    const id = { fieldId: fieldId as number }
    return [
      { ...own, name, nullable: nullable !== false, ...(isMapped && id) },
      { ...id, names: [physicalName], fields },
    ]
  }

  #type(type: DeltaType, depth: number): [Type, MappedField[]?] {
    if (depth > MAX_DEPTH) throw new ParquetError('LIMIT_EXCEEDED', `The schema nests deeper than ${MAX_DEPTH} levels.`)
    if (typeof type === 'string') return [primitiveOf(type)]
    const part = (inner: DeltaType, name: string, nullable: boolean): [Type, MappedField] => {
      const [own, fields] = this.#type(inner, depth + 1)
      return [
        { ...own, nullable },
        { names: [name], fields },
      ]
    }
    switch (type?.type) {
      case 'struct': {
        const [fields, mapped] = this.fields(type.fields, depth)
        return [{ type: 'struct', fields }, mapped]
      }
      case 'array': {
        const [element, mapped] = part(type.elementType, 'element', type.containsNull !== false)
        return [{ type: 'list', element }, [mapped]]
      }
      case 'map': {
        const [key, mappedKey] = part(type.keyType, 'key', false)
        const [value, mappedValue] = part(type.valueType, 'value', type.valueContainsNull !== false)
        return [{ type: 'map', key, value }, [mappedKey, mappedValue]]
      }
      case 'udt':
        return this.#type(type.sqlType, depth + 1)
      default:
        throw unsupported(`the type ${quote(String(Object(type).type))}`)
    }
  }
}

/** As the log states it. */
export function parseSchema(schemaString: string): DeltaField[] {
  try {
    return JSON.parse(schemaString).fields
  } catch {
    throw damaged('it is not JSON.')
  }
}

export function schemaOf(state: Pick<TableState, 'protocol' | 'metadata'>): DeltaSchema {
  const mode = columnMappingMode(state)
  const reader = new SchemaReader(mode)
  const [descriptions, mapping] = reader.fields(parseSchema(state.metadata.schemaString), 0)
  let fields: Field[]
  try {
    fields = descriptions.length > 0 ? resolveFields(descriptions) : []
  } catch (error) {
    throw damaged((error as ParquetError).message.replace(/^.*?: /, ''))
  }
  const physicalPathOf = (path: string[]): string[] => {
    let [own, mapped]: [readonly FieldDescription[], MappedField[]] = [descriptions, mapping]
    return path.map(step => {
      const index = own.findIndex(({ name }) => name === step)
      const [name] = mapped[index].names
      own = own[index].fields ?? []
      mapped = mapped[index].fields ?? []
      return name
    })
  }
  const matchBy = ({ none: 'name', name: 'mappedName', id: 'fieldId' } as const)[mode]
  const nameMapping = mode === 'name' ? mapping : undefined
  return { fields, matchBy, nameMapping, physicalPathOf, isWidened: reader.isWidened }
}
