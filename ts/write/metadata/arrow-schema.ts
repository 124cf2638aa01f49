// The Arrow schema of a new file, for what Parquet's own schema cannot say.
import * as arrow from '@uwdata/flechette'
import { readArrowTraits } from '../../format/arrow-traits.js'
import { childrenOf, type Field, isPrimitive, mapPrimitives } from '../../format/fields.js'
import { ARROW_SCHEMA_KEY, type Footer } from '../../format/footer.js'
import { toArrowIPC } from '../../table/arrow.js'
import { Column } from '../../table/column.js'
import type { Metadata } from './keys.js'

/** Arrow has no longer decimal, so one is described as its bytes. */
const MAX_DECIMAL_DIGITS = 76

const fieldsIn = (ipc: Uint8Array): arrow.Field[] => arrow.tableFromIPC(ipc).schema.fields

/** Of the file's top-level columns. Undefined if it stores none that can be used. */
export function storedArrowFields(footer: Footer): arrow.Field[] | undefined {
  const base64 = footer.storedValue(ARROW_SCHEMA_KEY)
  if (!base64 || !readArrowTraits(base64, footer.schema.fields, true)) return undefined
  try {
    return fieldsIn(Uint8Array.from(atob(new TextDecoder().decode(base64)), character => character.charCodeAt(0)))
  } catch {
    // It is damaged in a part that a read does not look at.
    return undefined
  }
}

/** The type that a reader gives the field by itself, with its traits. */
export function arrowFieldOf(field: Field): arrow.Field {
  const held = mapPrimitives(field, leaf =>
    leaf.type === 'decimal' && leaf.precision > MAX_DECIMAL_DIGITS ? { ...leaf, type: 'binary' } : leaf,
  )
  return fieldsIn(toArrowIPC([new Column(held, [], {})], 0))[0]
}

/**
 * A stored field with what a rewrite may have changed taken from `written`. Merged files may have more categories than
 * narrow indices can count, and pyarrow then refuses the file.
 */
function updated(stored: arrow.Field, written: Field, newId: () => number): arrow.Field {
  const { type } = stored
  const retyped = (changed: arrow.DataType): arrow.Field => ({ ...stored, type: changed, nullable: written.nullable })
  if (type.typeId === arrow.Type.Dictionary) {
    const { categorical } = written as { categorical?: string }
    const ordered = categorical ? categorical === 'ordered' : type.ordered
    return retyped({
      ...type,
      indices: type.indices.bitWidth < 32 ? arrow.int32() : type.indices,
      ordered,
      id: newId(),
    })
  }
  if (type.typeId === arrow.Type.Timestamp && written.type === 'timestamp') {
    const { unit } = arrowFieldOf(written).type as arrow.TimestampType
    // Parquet has no seconds, and pyarrow stores them as milliseconds.
    return retyped(type.unit === arrow.TimeUnit.SECOND && written.unit === 'ms' ? type : { ...type, unit })
  }
  if (isPrimitive(written) || !('children' in type)) return retyped(type)
  const within = (fields: arrow.Field[]): arrow.Field[] =>
    childrenOf(written).map((child, index) => updated(fields[index], child, newId))
  if (written.type !== 'map') return retyped({ ...type, children: within(type.children) } as arrow.DataType)
  const [entries] = type.children
  const pair = { ...entries.type, children: within((entries.type as arrow.StructType).children) }
  return retyped({ ...type, children: [{ ...entries, type: pair }] } as arrow.DataType)
}

/**
 * Base64, as the footer holds it. The fields in `kept` come from a stored schema, and hold types of which we know
 * nothing, such as fixed-size lists and extensions.
 */
export function writeArrowSchema(fields: Field[], metadata: Metadata, kept: arrow.Field[] = []): string {
  const byName = new Map(kept.map(field => [field.name, field]))
  let nextId = 0
  const described = fields.map(field => updated(byName.get(field.name) ?? arrowFieldOf(field), field, () => nextId++))
  // pyarrow shows the metadata within this schema, in place of the footer's.
  const texts = Object.entries(metadata).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
  const table = new arrow.Table({ fields: described, metadata: new Map(texts) }, [])
  const stream = arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array
  const message = stream.subarray(0, 8 + new DataView(stream.buffer, stream.byteOffset).getInt32(4, true))
  return btoa(Array.from(message, byte => String.fromCharCode(byte)).join(''))
}
