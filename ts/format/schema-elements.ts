// From fields to the footer's flat list of schema elements, with lists and maps in their standard shapes.
import { CONVERTED_PRIMITIVES, ConvertedType, EDGE_ALGORITHMS, MARKERS } from './annotations.js'
import { PhysicalType, Repetition } from './enums.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField } from './fields.js'
import type { LogicalType, SchemaElement } from './structs.js'

const UNITS = { ms: { MILLIS: {} }, us: { MICROS: {} }, ns: { NANOS: {} } }
const GROUPS = { variant: { VARIANT: { version: 1 } }, file: { FILE: {} } }

function logicalTypeOf(field: PrimitiveField): LogicalType | undefined {
  switch (field.type) {
    case 'decimal':
      return { DECIMAL: { scale: field.scale, precision: field.precision } }
    case 'time':
    case 'timestamp':
      return { [field.type.toUpperCase()]: { isAdjustedToUtc: field.utc, unit: UNITS[field.unit] } }
    case 'geometry':
      return { GEOMETRY: { crs: field.crs } }
    case 'geography':
      return { GEOGRAPHY: { crs: field.crs, algorithm: EDGE_ALGORITHMS.indexOf(field.algorithm ?? 'spherical') } }
    case 'int32':
    case 'int64':
      return undefined
  }
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(field.type) ?? []
  if (bits) return { INTEGER: { bitWidth: Number(bits), isSigned: !unsigned } }
  const marker = Object.entries(MARKERS).find(([, type]) => type === field.type)
  return marker && { [marker[0]]: {} }
}

/** For old readers. The specification asks for it on zoneless times too. */
function convertedTypeOf(field: PrimitiveField): Partial<SchemaElement> {
  if (field.type === 'decimal')
    return { convertedType: ConvertedType.DECIMAL, scale: field.scale, precision: field.precision }
  if (field.type === 'int32' || field.type === 'int64') return {}
  const unitOf = (type: object): unknown => ('unit' in type ? type.unit : undefined)
  const found = Object.entries(CONVERTED_PRIMITIVES).find(
    ([, known]) => known.type === field.type && unitOf(known) === unitOf(field),
  )
  return found ? { convertedType: Number(found[0]) } : {}
}

function addElements(field: Field, elements: SchemaElement[]): void {
  const { name, fieldId } = field
  const base = { name, fieldId, repetition: field.nullable ? Repetition.OPTIONAL : Repetition.REQUIRED }
  if (isPrimitive(field)) {
    const { physicalType, typeLength } = field
    elements.push({
      ...base,
      type: PhysicalType[physicalType],
      typeLength,
      logicalType: logicalTypeOf(field),
      ...convertedTypeOf(field),
    })
    return
  }
  const children = childrenOf(field)
  if (field.type === 'struct') {
    elements.push({ ...base, childCount: children.length, logicalType: field.annotation && GROUPS[field.annotation] })
  } else {
    const kind = field.type === 'list' ? 'LIST' : 'MAP'
    elements.push(
      { ...base, childCount: 1, convertedType: ConvertedType[kind], logicalType: { [kind]: {} } },
      { name: kind === 'LIST' ? 'list' : 'key_value', repetition: Repetition.REPEATED, childCount: children.length },
    )
  }
  for (const child of children) addElements(child, elements)
}

export function toSchemaElements(fields: Field[]): SchemaElement[] {
  const elements: SchemaElement[] = [{ name: 'schema', childCount: fields.length }]
  for (const field of fields) addElements(field, elements)
  return elements
}
