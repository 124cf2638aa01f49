// Between a dataset's fields and those of one of its files: which to read there, and how to turn them into ours.
import { childrenOf, type Field, isPrimitive, isText } from '../format/fields.js'
import { withoutNulls } from '../table/assemble.js'
import { arrayClassOf, type ColumnChunk, type ListChunk, type StructChunk } from '../table/chunk.js'
import { gatherChunks } from '../table/gather.js'
import { ChunkBuilder } from '../write/builders.js'
import { convertChunk } from '../write/columns.js'

export function constantChunk(field: Field, value: unknown, length: number): ColumnChunk {
  const builder = new ChunkBuilder({ ...field, nullable: true }, [field.name], { bytes: 0 })
  builder.add(value)
  const one = builder.finish()
  if (one.layout === 'dictionary' && value !== null)
    return { ...one, ...withoutNulls(length), indices: new Uint8Array(length) }
  const zeros = new Uint32Array(length)
  return gatherChunks([one], { chunks: zeros, slots: zeros })
}

/** One leaf is enough to tell where a group is null, and how long a list is. */
function leanest(field: Field): Field {
  if (field.type === 'struct') return { ...field, fields: [leanest(field.fields[0])] }
  if (field.type === 'list') return { ...field, element: leanest(field.element) }
  return field.type === 'map' ? { ...field, value: leanest(field.value) } : field
}

export type Adapter = (chunk: ColumnChunk) => ColumnChunk | Promise<ColumnChunk>

/** The parts of `stored` that `wanted` needs, and what makes a chunk of `wanted` from one of those. */
function adapterFor(wanted: Field, stored: Field): [Field, Adapter] {
  if (stored.type === 'null') return [stored, chunk => constantChunk(wanted, null, chunk.length)]
  if (isPrimitive(stored)) return [stored, primitiveAdapter(wanted, stored)]
  if (stored.type === 'struct') {
    const [fields, adaptAll] = adaptersFor(childrenOf(wanted), stored.fields)
    const adapt: Adapter = async chunk => ({
      ...chunk,
      children: await adaptAll((chunk as StructChunk).children, chunk.length),
    })
    return [fields.length > 0 ? { ...stored, fields } : leanest(stored), adapt]
  }
  const children = childrenOf(wanted).map((child, index) => adapterFor(child, childrenOf(stored)[index]))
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

const PLAIN_NUMBER = /^(u?int(8|16|32)|float|double)$/

function primitiveAdapter(wanted: Field, stored: Field): Adapter {
  if (isText(stored)) return chunk => chunk
  if (
    isPrimitive(wanted) &&
    PLAIN_NUMBER.test(wanted.type) &&
    PLAIN_NUMBER.test(stored.type) &&
    wanted.type !== stored.type
  ) {
    const Items = arrayClassOf(wanted)
    return chunk => (chunk.layout === 'fixed' ? { ...chunk, values: new Items(chunk.values as Int32Array) } : chunk)
  }
  return chunk => convertChunk(stored, chunk, wanted, Number.NaN, {})
}

export type GroupAdapter = (
  chunks: ColumnChunk[],
  length: number,
  constants?: Map<string, unknown>,
) => Promise<ColumnChunk[]>

/** A field that the file lacks is null, unless there is a constant for it. */
export function adaptersFor(wanted: Field[], stored: Field[]): [Field[], GroupAdapter] {
  const byName = new Map(stored.map(field => [field.name, field]))
  const fields: Field[] = []
  const sources = wanted.map(field => {
    const own = byName.get(field.name)
    if (!own) return undefined
    const [needed, adapt] = adapterFor(field, own)
    return { position: fields.push(needed) - 1, adapt }
  })
  const adaptAll: GroupAdapter = async (chunks, length, constants) => {
    const adapted: ColumnChunk[] = []
    for (const [index, source] of sources.entries()) {
      adapted.push(
        source
          ? await source.adapt(chunks[source.position])
          : constantChunk(wanted[index], constants?.get(wanted[index].name) ?? null, length),
      )
    }
    return adapted
  }
  return [fields, adaptAll]
}
