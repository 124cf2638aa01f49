// A FILE value may point at bytes of the file that holds it. In any other file it would point at the wrong ones.

import { isPresent } from '../../format/bitmap.js'
import { childrenOf, type Field, hasAnnotation, type StructField } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import type { ColumnChunk, StructChunk } from '../../table/chunk.js'
import { readValues } from '../../table/values.js'
import type { BatchConsumer } from '../batch.js'

function hasSelfReference({ fields }: StructField, chunk: StructChunk, start: number, end: number): boolean {
  const [uri, offset, inline] = ['uri', 'offset', 'inline'].map(name => fields.findIndex(field => field.name === name))
  const isSet = (index: number, slot: number): boolean => index >= 0 && isPresent(chunk.children[index].validity, slot)
  const uris = uri < 0 ? [] : readValues(fields[uri], chunk.children[uri], {}, start, end)
  for (let slot = start; slot < end; slot++) {
    if (isPresent(chunk.validity, slot) && isSet(offset, slot) && !isSet(inline, slot) && !uris[slot - start])
      return true
  }
  return false
}

function check(field: Field, chunk: ColumnChunk, start: number, end: number, column: string): void {
  if (!hasAnnotation(field, 'file')) return
  if (chunk.layout === 'list') {
    const parts = field.type === 'map' ? (chunk.child as StructChunk).children : [chunk.child]
    for (const [index, child] of childrenOf(field).entries())
      check(child, parts[index], chunk.offsets[start], chunk.offsets[end], column)
  } else if (field.type === 'struct' && chunk.layout === 'struct') {
    if (field.annotation === 'file' && hasSelfReference(field, chunk, start, end)) {
      const reason =
        'A FILE value points at bytes within its own Parquet file, which a new file would not have. Give it a uri or inline bytes, or leave the column out.'
      throw new ParquetError('UNSUPPORTED', reason, { column })
    }
    for (const [index, child] of field.fields.entries())
      check(child, chunk.children[index], start, end, `${column}.${child.name}`)
  }
}

export function refusingSelfReferences(fields: Field[], consumer: BatchConsumer): BatchConsumer {
  if (!fields.some(field => hasAnnotation(field, 'file'))) return consumer
  return {
    async add(batch) {
      for (const [index, field] of fields.entries()) check(field, batch.columns[index], 0, batch.rowCount, field.name)
      await consumer.add(batch)
    },
  }
}
