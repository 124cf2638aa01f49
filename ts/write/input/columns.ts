// Input that comes column by column, as chunks of the fields that are being written.

import {
  childrenOf,
  type Field,
  groupAnnotationOf,
  isPrimitive,
  type StructField,
  withChildren,
} from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { inTurn } from '../../support/turns.js'
import { arrayClassOf, type ColumnChunk, withoutNulls } from '../../table/chunk.js'
import { childChunks, withChildChunks } from '../../table/leaves.js'
import { inRow } from '../../table/misfit.js'
import type { ValueOptions } from '../../table/scalars.js'
import { readValues } from '../../table/values.js'
import { reshred } from '../../table/variant/reshred.js'
import { fitsAsItIs } from '../schema/fields.js'
import type { FieldDescription } from '../schema/schema-builder.js'
import { ChunkBuilder, unknownKey } from './builders.js'
import { Sketch, typedArrayType } from './infer.js'
import { retype } from './retype.js'

/** How many values are converted between two turns of the event loop. */
const STEP_VALUES = 8192

type ValuesBetween = (start: number, end: number) => ArrayLike<unknown>

async function buildChunk(
  field: Field,
  rowCount: number,
  firstRow: number,
  valuesBetween: ValuesBetween,
): Promise<ColumnChunk> {
  const builder = new ChunkBuilder(field, [field.name], { bytes: 0 })
  try {
    for (let start = 0; start < rowCount; start += STEP_VALUES) {
      await inTurn(() => {
        const end = Math.min(start + STEP_VALUES, rowCount)
        const values = valuesBetween(start, end)
        for (let i = 0; i < end - start; i++) builder.add(values[i])
      })
    }
  } catch (error) {
    throw inRow(error, firstRow + builder.length)
  }
  return builder.finish()
}

/** For each of `fields`, its position among `names`, or undefined. A name that the schema lacks is an error. */
export function matchNames(names: string[], fields: Field[], firstRow: number): (number | undefined)[] {
  const positions = new Map(names.map((name, position) => [name, position]))
  if (positions.size < names.length)
    throw new ParquetError('AMBIGUOUS_COLUMN', 'Two columns have one name. Choose one by its position.')
  const known = new Set(fields.map(field => field.name))
  const unknown = names.find(name => !known.has(name))
  if (unknown !== undefined) throw inRow(unknownKey(unknown, fields, []), firstRow)
  return fields.map(field => positions.get(field.name))
}

export const nullChunk = (field: Field, rowCount: number, firstRow: number): Promise<ColumnChunk> =>
  buildChunk(field, rowCount, firstRow, () => [])

export const reshredChunk = (
  source: StructField,
  chunk: ColumnChunk,
  target: StructField,
  firstRow: number,
): Promise<ColumnChunk> =>
  buildChunk({ ...target, annotation: undefined }, chunk.length, firstRow, (start, end) =>
    reshred(target, source, chunk, start, end),
  )

/** Stores the Variants at any depth as `target` does. As JavaScript values, their dates, times and UUIDs would change type. */
async function withVariantsOf(
  target: Field,
  source: Field,
  chunk: ColumnChunk,
  firstRow: number,
): Promise<[Field, ColumnChunk]> {
  if (isPrimitive(source) || source.type !== target.type || fitsAsItIs(source, target)) return [source, chunk]
  const variantCount = [source, target].filter(field => groupAnnotationOf(field) === 'variant').length
  if (variantCount === 2)
    return [target, await reshredChunk(source as StructField, chunk, target as StructField, firstRow)]
  if (variantCount === 1) return [source, chunk]
  const [fields, chunks, targets] = [[...childrenOf(source)], [...childChunks(source, chunk)], childrenOf(target)]
  for (const [index, child] of childrenOf(source).entries()) {
    const wanted = source.type === 'struct' ? targets.find(({ name }) => name === child.name) : targets[index]
    if (wanted) [fields[index], chunks[index]] = await withVariantsOf(wanted, child, chunks[index], Number.NaN)
  }
  return [withChildren(source, fields), withChildChunks(source, chunk, chunks)]
}

/** A chunk of another type goes through its exact values, each of which must fit. */
export async function convertChunk(
  given: Field,
  stored: ColumnChunk,
  target: Field,
  firstRow: number,
  options: ValueOptions,
): Promise<ColumnChunk> {
  if (fitsAsItIs(given, target)) return stored
  const [source, chunk] = retype(...(await withVariantsOf(target, given, stored, firstRow)), target, {
    column: target.name,
    firstRow,
  })
  if (fitsAsItIs(source, target)) return chunk
  return buildChunk(target, chunk.length, firstRow, (start, end) => readValues(source, chunk, options, start, end))
}

/** With `isLent`, the caller may change a typed array as soon as this resolves. */
export async function arrayChunk(
  values: ArrayLike<unknown>,
  start: number,
  end: number,
  field: Field,
  firstRow: number,
  isLent: boolean,
): Promise<ColumnChunk> {
  if (typedArrayType(values) !== field.type || !isPrimitive(field)) {
    return buildChunk(field, end - start, firstRow, (from, to) => (values as unknown[]).slice(start + from, start + to))
  }
  const { buffer, byteOffset, BYTES_PER_ELEMENT } = values as Int8Array
  const items = new (arrayClassOf(field))(buffer, byteOffset + start * BYTES_PER_ELEMENT, end - start)
  return { layout: 'fixed', ...withoutNulls(end - start), values: isLent ? items.slice() : items, stride: 1 }
}

export function describeArray(name: string, values: ArrayLike<unknown>, expected?: Field): FieldDescription {
  const type = typedArrayType(values)
  if (type) return { name, type }
  const sketch = new Sketch([name], 1, expected)
  let row = 0
  try {
    for (; row < values.length; row++) sketch.add(values[row])
  } catch (error) {
    throw inRow(error, row)
  }
  return sketch.describe(name)
}
