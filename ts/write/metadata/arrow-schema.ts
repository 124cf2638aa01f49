// The Arrow schema of a new file, for what Parquet's own schema cannot say.
import * as arrow from '@uwdata/flechette'
import { readArrowTraits } from '../../format/arrow-traits.js'
import { childrenOf, type Field, isPrimitive, mapPrimitives } from '../../format/fields.js'
import { ARROW_SCHEMA_KEY, type Footer } from '../../format/footer.js'
import { toArrowIPC } from '../../table/arrow/export.js'
import type { BinaryChunk } from '../../table/chunk.js'
import { Column } from '../../table/column.js'
import type { Metadata } from './keys.js'
import { enumHolds, isEnumKey } from './polars.js'

/** Arrow has no longer decimal, so one is described as its bytes. */
const MAX_DECIMAL_DIGITS = 76

const fieldsIn = (ipc: Uint8Array): arrow.Field[] => arrow.tableFromIPC(ipc).schema.fields

/** Base64. Undefined if the file stores no schema, or one that does not match its columns. */
export function storedArrowSchema(footer: Footer): string | undefined {
  const base64 = footer.storedValue(ARROW_SCHEMA_KEY)
  return base64 && readArrowTraits(base64, footer.schema.fields, true) ? new TextDecoder().decode(base64) : undefined
}

/** Of the file's top-level columns. Undefined if it stores none that can be used. */
export function storedArrowFields(footer: Footer): arrow.Field[] | undefined {
  const base64 = storedArrowSchema(footer)
  try {
    return base64 ? fieldsIn(Uint8Array.from(atob(base64), character => character.charCodeAt(0))) : undefined
  } catch {
    // It has a type that Arrow does not define, such as Polars' Int128, or is damaged where a read does not look.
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

/** Of the new file: the categories of the leaves that list them, and a count that gives each dictionary its id. */
interface Dictionaries {
  lists: Map<Field, BinaryChunk>
  count: number
}

/**
 * Merged files may have more categories than narrow indices can count, and pyarrow then refuses the file. Polars needs
 * the indices of an Enum as they were.
 */
function updatedDictionary(stored: arrow.Field, written: Field, dictionaries: Dictionaries): arrow.Field {
  const type = stored.type as arrow.DictionaryType
  const list = dictionaries.lists.get(written)
  const metadata = new Map(
    [...(stored.metadata ?? [])].filter(([key, text]) => !isEnumKey(key) || !list || enumHolds(text, list)),
  )
  const { bitWidth, signed } = type.indices
  const isWideEnough =
    bitWidth >= 32 || [...metadata.keys()].some(isEnumKey) || (list && list.length < 2 ** (bitWidth - Number(signed)))
  const indices = isWideEnough ? type.indices : arrow.int32()
  const { categorical } = written as { categorical?: string }
  const ordered = categorical ? categorical === 'ordered' : type.ordered
  return {
    ...stored,
    metadata,
    nullable: written.nullable,
    type: { ...type, indices, ordered, id: dictionaries.count++ },
  }
}

/** A stored field with what a rewrite may have changed taken from `written`. */
function updated(stored: arrow.Field, written: Field, dictionaries: Dictionaries): arrow.Field {
  const { type } = stored
  if (type.typeId === arrow.Type.Dictionary) return updatedDictionary(stored, written, dictionaries)
  const retyped = (changed: arrow.DataType): arrow.Field => ({ ...stored, type: changed, nullable: written.nullable })
  if (type.typeId === arrow.Type.Timestamp && written.type === 'timestamp') {
    const { unit } = arrowFieldOf(written).type as arrow.TimestampType
    // Parquet has no seconds, and pyarrow stores them as milliseconds.
    return retyped(type.unit === arrow.TimeUnit.SECOND && written.unit === 'ms' ? type : { ...type, unit })
  }
  if (isPrimitive(written) || !('children' in type)) return retyped(type)
  const within = (fields: arrow.Field[]): arrow.Field[] =>
    childrenOf(written).map((child, index) => updated(fields[index], child, dictionaries))
  if (written.type !== 'map') return retyped({ ...type, children: within(type.children) } as arrow.DataType)
  const [entries] = type.children
  const pair = { ...entries.type, children: within((entries.type as arrow.StructType).children) }
  return retyped({ ...type, children: [{ ...entries, type: pair }] } as arrow.DataType)
}

/**
 * Base64, as the footer holds it. The fields in `kept` come from a stored schema, and hold types of which we know
 * nothing, such as fixed-size lists and extensions.
 */
export function writeArrowSchema(
  fields: Field[],
  metadata: Metadata,
  lists: Dictionaries['lists'],
  kept: arrow.Field[] = [],
): string {
  const byName = new Map(kept.map(field => [field.name, field]))
  const dictionaries = { lists, count: 0 }
  const described = fields.map(field => updated(byName.get(field.name) ?? arrowFieldOf(field), field, dictionaries))
  // pyarrow shows the metadata within this schema, in place of the footer's.
  const texts = Object.entries(metadata).filter((entry): entry is [string, string] => typeof entry[1] === 'string')
  const table = new arrow.Table({ fields: described, metadata: new Map(texts) }, [])
  const stream = arrow.tableToIPC(table, { format: 'stream' }) as Uint8Array
  const message = stream.subarray(0, 8 + new DataView(stream.buffer, stream.byteOffset).getInt32(4, true))
  return btoa(Array.from(message, byte => String.fromCharCode(byte)).join(''))
}
