// hyparquet's schema elements, as a tree and as the engine's fields.

import { PhysicalType, Repetition } from '../../format/enums.js'
import { type FileSchema, parseSchema } from '../../format/schema.js'
import type * as Stored from '../../format/structs.js'
import { ParquetError } from '../../support/errors.js'
import { DEFAULT_LIMITS } from '../../support/limits.js'
import { ALGORITHMS, CONVERTED_TYPES } from './enums.js'
import type { FileMetaData, LogicalType, SchemaElement, SchemaTree } from './metadata-types.js'

export function parquetSchema({ schema }: { schema: SchemaElement[] }): SchemaTree {
  let next = 0
  const subtree = (parentPath?: string[]): SchemaTree => {
    const start = next++
    const element = schema[start]
    if (!element || (parentPath?.length ?? 0) > DEFAULT_LIMITS.schemaDepth) {
      throw new ParquetError('CORRUPT_METADATA', 'The schema lacks some of its fields, or nests too deeply.')
    }
    const path = parentPath ? [...parentPath, element.name] : []
    const children: SchemaTree[] = []
    while (children.length < (element.num_children ?? 0)) children.push(subtree(path))
    return { count: next - start, element, children, path }
  }
  return subtree()
}

function storedLogicalType(logical: LogicalType): Stored.LogicalType {
  const { type, ...parameters } = logical
  if ('unit' in logical) return { [type]: { isAdjustedToUtc: logical.isAdjustedToUTC, unit: { [logical.unit]: {} } } }
  if (logical.type === 'GEOGRAPHY')
    return { GEOGRAPHY: { crs: logical.crs, algorithm: ALGORITHMS.indexOf(logical.algorithm ?? 'SPHERICAL') } }
  return { [type === 'NULL' ? 'UNKNOWN' : type]: parameters }
}

/** An element without a repetition is taken to have `repetition`. */
export function parseElements(elements: SchemaElement[], repetition: keyof typeof Repetition = 'REQUIRED'): FileSchema {
  const stored = elements.map(
    (element): Stored.SchemaElement => ({
      name: element.name,
      type: element.type && (PhysicalType[element.type] ?? -1),
      typeLength: element.type_length,
      repetition: Repetition[element.repetition_type ?? repetition],
      childCount: element.num_children,
      convertedType: element.converted_type && CONVERTED_TYPES.indexOf(element.converted_type),
      scale: element.scale,
      precision: element.precision,
      fieldId: element.field_id,
      logicalType: element.logical_type && storedLogicalType(element.logical_type),
    }),
  )
  return parseSchema(stored, DEFAULT_LIMITS.schemaDepth)
}

interface GeoColumn {
  encoding?: string
  edges?: string
  crs?: { id?: { authority: string; code: string }; ids?: { authority: string; code: string }[] }
}

function geoColumns(text = '{}'): Record<string, GeoColumn | undefined> {
  try {
    return JSON.parse(text).columns ?? {}
  } catch {
    // Any writer may use the key "geo" for something else.
    return {}
  }
}

/** Annotates the WKB columns that GeoParquet metadata names. */
export function markGeoColumns(metadata: Pick<FileMetaData, 'schema' | 'key_value_metadata'>): void {
  const columns = geoColumns(metadata.key_value_metadata?.find(({ key }) => key === 'geo')?.value)
  for (const { element } of parquetSchema(metadata).children) {
    const column = columns[element.name]
    if (column?.encoding !== 'WKB' || element.type !== 'BYTE_ARRAY' || element.logical_type) continue
    const id = column.crs?.id ?? column.crs?.ids?.[0]
    element.logical_type = {
      type: column.edges === 'spherical' ? 'GEOGRAPHY' : 'GEOMETRY',
      crs: id && `${id.authority}:${id.code}`,
    }
  }
}
