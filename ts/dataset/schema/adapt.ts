// Between a dataset's fields and those of one of its files: which to read there, and how to turn them into ours.

import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  isPrimitive,
  type PrimitiveField,
  type StructField,
} from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import {
  type ColumnChunk,
  type ListChunk,
  type NumericArrayConstructor,
  type StructChunk,
  withoutNulls,
} from '../../table/chunk.js'
import { gatherChunks } from '../../table/gather.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import { reshredChunk } from '../../write/input/columns.js'
import { fitsAsItIs } from '../../write/schema/fields.js'
import { type Adapter, primitiveAdapter } from './convert.js'
import { finderIn } from './names.js'
import { isShredded } from './variants.js'

export function constantChunk(field: Field, value: unknown, length: number): ColumnChunk {
  const builder = new ChunkBuilder({ ...field, nullable: true }, [field.name], { bytes: 0 })
  builder.add(value)
  const one = builder.finish()
  if (one.layout === 'dictionary' && value !== null)
    return { ...one, ...withoutNulls(length), indices: new Uint8Array(length) }
  if (one.layout === 'fixed' && one.stride === 1 && value !== null) {
    const values = new (one.values.constructor as NumericArrayConstructor)(length)
    return { ...one, ...withoutNulls(length), values: values.fill(one.values[0] as never) }
  }
  const zeros = new Uint32Array(length)
  return gatherChunks([one], { chunks: zeros, slots: zeros })
}

export type Defaults = ReadonlyMap<number, unknown> | undefined

/** Of a field that is not read from the file. */
export function absentValue(
  field: Field,
  constants: ReadonlyMap<string, unknown> | undefined,
  defaults: Defaults,
): unknown {
  if (constants?.has(field.name)) return constants.get(field.name) ?? null
  return projected(field, defaults?.get(field.fieldId as number) ?? null)
}

/** A read may want only some members of a struct. */
function projected(field: Field, value: unknown): unknown {
  if (value === null || isPrimitive(field)) return value
  if (field.type === 'list') return Array.from(value as Iterable<unknown>).map(item => projected(field.element, item))
  if (field.type === 'map')
    return new Map(Array.from(value as Map<unknown, unknown>, ([key, item]) => [key, projected(field.value, item)]))
  const members = value as Record<string, unknown>
  return Object.fromEntries(field.fields.map(member => [member.name, projected(member, members[member.name])]))
}

/** One leaf is enough to tell where a group is null, and how long a list is. */
function leanest(field: Field): Field {
  if (field.type === 'struct') return { ...field, fields: [leanest(field.fields[0])] }
  if (field.type === 'list') return { ...field, element: leanest(field.element) }
  return field.type === 'map' ? { ...field, value: leanest(field.value) } : field
}

/** Only primitives are converted. The `schema` option can ask for more. */
export function checkShape(whole: Field, stored: Field): void {
  const [ours, theirs] = [whole, stored].map(field => groupAnnotationOf(field) ?? field.type)
  if (stored.type === 'null' || (isPrimitive(whole) && isPrimitive(stored))) return
  if (ours === theirs) return
  const reason = `The file's ${theirs} cannot be converted to the ${ours} of the dataset's schema.`
  throw new ParquetError('SCHEMA_MISMATCH', reason, { column: whole.name })
}

/**
 * The parts of `stored` that `wanted` needs, and what makes a chunk of `wanted` from one of those. `wanted` is `whole`,
 * or some of it.
 */
function adapterFor(wanted: Field, stored: Field, whole: Field, defaults: Defaults): [Field, Adapter] {
  checkShape(whole, stored)
  if (stored.type === 'null') return [stored, chunk => constantChunk(wanted, null, chunk.length)]
  if (isPrimitive(stored)) return [stored, primitiveAdapter(wanted as PrimitiveField, stored)]
  const isOtherVariant = groupAnnotationOf(stored) === 'variant' && !fitsAsItIs({ ...stored, nullable: false }, whole)
  if (isOtherVariant && (isShredded(stored) || isShredded(whole)))
    return [
      stored,
      chunk => reshredChunk(stored as StructField, chunk, { ...(wanted as StructField), nullable: true }, Number.NaN),
    ]
  if (stored.type === 'struct') {
    const [fields, adaptAll] = adaptersFor(childrenOf(wanted), stored.fields, childrenOf(whole), defaults)
    const findWanted = finderIn(childrenOf(wanted), stored.fields)
    // Under a null group, the slot of a required field holds no value that could be converted.
    const inherits = fields.map(field => !field.nullable && findWanted(field.name)?.nullable)
    const adapt: Adapter = async chunk => {
      const { validity, nullCount, children } = chunk as StructChunk
      const own = children.map((child, index) => (inherits[index] ? { ...child, validity, nullCount } : child))
      return { ...chunk, children: await adaptAll(own, chunk.length) }
    }
    return [fields.length > 0 ? { ...stored, fields } : leanest(stored), adapt]
  }
  const children = childrenOf(wanted).map((child, index) =>
    adapterFor(child, childrenOf(stored)[index], childrenOf(whole)[index], defaults),
  )
  if (wanted.type === 'map' && stored.type === 'map') {
    const adapt: Adapter = async chunk => {
      const entries = (chunk as ListChunk).child as StructChunk
      return {
        ...chunk,
        child: {
          ...entries,
          children: [await children[0][1](entries.children[0]), await children[1][1](entries.children[1])],
        },
      }
    }
    return [{ ...stored, key: children[0][0], value: children[1][0] }, adapt]
  }
  // The keys of a map alone are a list.
  const list: Field = { name: stored.name, nullable: stored.nullable, type: 'list', element: children[0][0] }
  return [list, async chunk => ({ ...chunk, child: await children[0][1]((chunk as ListChunk).child) })]
}

export type GroupAdapter = (
  chunks: ColumnChunk[],
  length: number,
  constants?: ReadonlyMap<string, unknown>,
) => Promise<ColumnChunk[]>

/**
 * A field that the file lacks is null, unless there is a constant or a default for it. Where `wanted` is only some of the merged
 * fields, `all` of them tell whether letter case sets two names apart.
 */
export function adaptersFor(
  wanted: Field[],
  stored: Field[],
  all = wanted,
  defaults?: Defaults,
): [Field[], GroupAdapter] {
  const [findStored, findWhole] = [finderIn(stored, all), finderIn(all, all)]
  const fields: Field[] = []
  const sources = wanted.map(field => {
    const own = findStored(field.name)
    if (!own || (own.type === 'null' && field.type !== 'null')) return undefined
    const [needed, adapt] = adapterFor(field, own, findWhole(field.name) ?? field, defaults)
    return { position: fields.push(needed) - 1, adapt }
  })
  const adaptAll: GroupAdapter = async (chunks, length, constants) => {
    const adapted: ColumnChunk[] = []
    for (const [index, source] of sources.entries()) {
      adapted.push(
        source
          ? await source.adapt(chunks[source.position])
          : constantChunk(wanted[index], absentValue(wanted[index], constants, defaults), length),
      )
    }
    return adapted
  }
  return [fields, adaptAll]
}
