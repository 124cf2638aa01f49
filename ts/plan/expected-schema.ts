// Holds a file to the schema from which a program takes the types of its rows.
import { bothSet, countBits } from '../format/bitmap.js'
import { childrenOf, type Field, groupAnnotationOf, isPrimitive } from '../format/fields.js'
import { ParquetError } from '../support/errors.js'
import { suggest } from '../support/suggest.js'
import type { Batch, ColumnChunk } from '../table/chunk.js'
import { childChunks } from '../table/leaves.js'

/** As much of what `defineSchema` gives as decides the JavaScript type of a value. */
export interface ExpectedType {
  type: string
  annotation?: string
  nullable?: boolean
  fields?: readonly ExpectedField[]
  element?: ExpectedType
  key?: ExpectedType
  value?: ExpectedType
}

export type ExpectedField = ExpectedType & { name: string }

/** The types in each list give the same kind of JavaScript value. */
const ALIKE = [
  ['int8', 'int16', 'int32', 'uint8', 'uint16', 'uint32', 'float16', 'float', 'double'],
  ['int64', 'uint64'],
  ['string', 'enum', 'json', 'uuid'],
  ['binary', 'bson', 'geometry', 'geography'],
  ['timestamp', 'int96'],
]

const kindOf = (type: string): string => ALIKE.find(types => types.includes(type))?.[0] ?? type

const mismatch = (reason: string, path: string[]): ParquetError =>
  new ParquetError('SCHEMA_MISMATCH', reason, { column: path.join('.') })

function checkMembers(fields: Field[], expected: readonly ExpectedField[], path: string[]): void {
  for (const member of expected) {
    const field = fields.find(({ name }) => name === member.name)
    const names = fields.map(({ name }) => name)
    if (!field)
      throw mismatch(`The schema has a column that the file lacks. ${suggest(member.name, names)}`, [
        ...path,
        member.name,
      ])
    checkType(field, member, [...path, member.name])
  }
}

function checkType(field: Field, expected: ExpectedType, path: string[]): void {
  const type = groupAnnotationOf(field) === 'variant' ? 'variant' : field.type
  if (type === 'null' || (type === 'variant' && expected.annotation === type)) return
  if (kindOf(type) !== kindOf(expected.type))
    throw mismatch(`The schema says ${expected.type}, and the file has ${type}.`, path)
  if (type === 'struct') checkMembers(childrenOf(field), expected.fields ?? [], path)
  else
    for (const [index, child] of childrenOf(field).entries()) {
      const part = expectedOf(expected, child, index)
      if (part) checkType(child, part, path)
    }
}

/** Undefined for a member of a struct that the schema leaves out. */
const expectedOf = (
  { fields, element, key, value }: ExpectedType,
  child: Field,
  index: number,
): ExpectedType | undefined =>
  fields ? fields.find(({ name }) => name === child.name) : (element ?? [key, value][index])

/** `present` has the slots that lie in no null struct. */
function checkNulls(
  field: Field,
  expected: ExpectedType,
  chunk: ColumnChunk,
  present: Uint8Array | null,
  path: string[],
): void {
  const own = bothSet(present, chunk.validity)
  const hasNull = field.type === 'null' || (!!own && countBits(own) < (present ? countBits(present) : chunk.length))
  if (hasNull && chunk.length > 0 && !expected.nullable)
    throw mismatch('The file has a null where the schema allows none. Wrap the type in t.optional().', path)
  if (isPrimitive(field) || groupAnnotationOf(field) === 'variant') return
  const chunks = childChunks(field, chunk)
  for (const [index, child] of childrenOf(field).entries()) {
    const part = expectedOf(expected, child, index)
    const isMember = field.type === 'struct'
    if (part) checkNulls(child, part, chunks[index], isMember ? own : null, isMember ? [...path, child.name] : path)
  }
}

/**
 * Checks the types of the file's `stored` fields, and gives the check for each batch of the fields that are `read`. Most
 * writers mark every column as nullable, so only the values can tell whether it has nulls.
 */
export function expectSchema(
  expected: readonly ExpectedField[],
  stored: Field[],
  read: Field[],
): (batch: Batch) => void {
  checkMembers(stored, expected, [])
  const types = read.map(field => expected.find(({ name }) => name === field.name))
  return batch => {
    for (const [index, type] of types.entries())
      if (type) checkNulls(read[index], type, batch.columns[index], null, [type.name])
  }
}
