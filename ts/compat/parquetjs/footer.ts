// parquetjs works with the schema as it is stored, where the main API has one shape for all lists and maps.
import { withChecksum } from '../../format/checksum.js'
import { nameOf, PhysicalType, Repetition } from '../../format/enums.js'
import type { SchemaElement } from '../../format/structs.js'
import { ThriftReader } from '../../format/thrift/reader.js'
import { extend, list } from '../../format/thrift/shape.js'
import { writeThrift } from '../../format/thrift/writer.js'
import { FileMetaData, RowGroup, StoredChunk } from '../../format/written-structs.js'
import { type FieldDefinition, ORIGINAL_TYPES, type ParquetType, type SchemaDefinition } from './definition.js'
import { type ParquetField, ParquetSchema } from './schema.js'

/** The footer's length and the magic number. */
const TRAILER_BYTES = 8

const WholeFooter = extend(FileMetaData, {
  rowGroups: [4, list(extend(RowGroup, { chunkPositions: [1, list(StoredChunk)] }))],
})

export const parseFooter = (bytes: Uint8Array) => new ThriftReader(bytes, 0).read(WholeFooter)
export type StoredFooter = ReturnType<typeof parseFooter>

const TYPE_NAMES = new Map<unknown, string>(Object.entries(ORIGINAL_TYPES).map(([name, [id]]) => [id, name]))

/** The main API has checked these elements already. */
export function schemaOf(elements: SchemaElement[]): ParquetSchema {
  let next = 1
  const readGroup = ({ childCount = 0 }: SchemaElement): SchemaDefinition =>
    Object.fromEntries(Array.from({ length: childCount }, () => [elements[next].name, readField(elements[next++])]))
  const readField = (element: SchemaElement): FieldDefinition => {
    const { type, convertedType, repetition, typeLength, precision, scale } = element
    const base = { optional: repetition === Repetition.OPTIONAL, repeated: repetition === Repetition.REPEATED }
    const annotation = TYPE_NAMES.get(convertedType) as ParquetType | undefined
    if (element.childCount || type === undefined) {
      return { ...base, ...(annotation && { type: annotation }), fields: readGroup(element) }
    }
    const isUsable =
      annotation && annotation !== 'LIST' && annotation !== 'MAP' && (annotation !== 'DECIMAL' || precision)
    const name = isUsable ? annotation : (nameOf(PhysicalType, type) as ParquetType)
    return { ...base, type: name, typeLength, precision, scale }
  }
  return new ParquetSchema(readGroup(elements[0]))
}

function elementOf({ name, repetitionType, originalType, primitiveType, ...field }: ParquetField): SchemaElement {
  return {
    name,
    repetition: Repetition[repetitionType],
    childCount: field.fieldCount,
    type: primitiveType && PhysicalType[primitiveType],
    convertedType: originalType && ORIGINAL_TYPES[originalType][0],
    ...(primitiveType === 'FIXED_LEN_BYTE_ARRAY' && { typeLength: field.typeLength }),
    ...(originalType === 'DECIMAL' && { precision: field.precision, scale: field.scale }),
  }
}

/**
 * The end of a written file, with `schema` in its footer. A repeated field was written as a required list of required
 * elements, which has the same levels, so the pages hold for both.
 */
export function restateFooter(tail: Buffer, schema: ParquetSchema, metadata: Map<string, string>): Buffer {
  const trailer = Buffer.from(tail.subarray(-TRAILER_BYTES))
  const start = tail.length - TRAILER_BYTES - trailer.readUInt32LE()
  const footer = parseFooter(tail.subarray(start))
  const leaves = schema.fieldList.filter(field => !field.isNested)
  footer.schema = [{ name: 'root', childCount: Object.keys(schema.fields).length }, ...schema.fieldList.map(elementOf)]
  footer.keyValues = Array.from(metadata, ([key, value]) => ({ key, value: Buffer.from(value) }))
  for (const { chunkPositions: chunks } of footer.rowGroups) {
    chunks.forEach(({ meta }, index) => {
      Object.assign(meta, { path: leaves[index].path, type: elementOf(leaves[index]).type })
    })
  }
  const bytes = withChecksum(writeThrift(WholeFooter, footer))
  trailer.writeUInt32LE(bytes.length)
  return Buffer.concat([tail.subarray(0, start), bytes, trailer])
}
