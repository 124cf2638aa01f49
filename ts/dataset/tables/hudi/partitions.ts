// What the name of a partition's folder tells of its rows.
import type { Field, PrimitiveField } from '../../../format/fields.js'
import { isNever, type Test } from '../../../plan/condition.js'
import { ParquetError, quote } from '../../../support/errors.js'
import { canonicalText, partitionValue } from '../../list/key-text.js'
import { canPartition, unescapeName } from '../../list/partitions.js'
import { testPartition } from '../../scan/conditions.js'
import { finderIn } from '../../schema/names.js'
import type { TableFile } from '../format.js'
import { type Partitioning, unsupported } from './properties.js'

type PartitionFacts = Pick<TableFile, 'constants' | 'mayPass'>

/** For null, and for the empty string. */
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__'
/** Writers agree on how these are spelt. */
const SPELT_ALIKE = /^(string|int32|int64|boolean|date)$/

/** One for each field, or none if a value with a slash makes that ambiguous. */
function stepsOf(folder: string, fieldCount: number): string[] {
  const steps = fieldCount === 1 ? [folder] : folder.split('/')
  return steps.length === fieldCount ? steps : []
}

const withoutKey = (step: string, name: string): string =>
  step.startsWith(`${name}=`) ? step.slice(name.length + 1) : step

function droppedValue(step: string | undefined, field: Field, { isHiveStyle, isEscaped }: Partitioning): unknown {
  const bare = step && isHiveStyle ? withoutKey(step, field.name) : step
  const text = bare && isEscaped ? unescapeName(bare) : bare
  if (text === NULL_FOLDER) return null
  if (text !== undefined && canPartition(field) && canonicalText(text, field) !== undefined)
    return partitionValue(text, field)
  const reason = `The files lack this partition column, and their folder does not tell its value as a ${field.type}.`
  throw new ParquetError('UNSUPPORTED', reason, { column: field.name })
}

/** Undefined if it could be any. A writer may spell folders otherwise than the table's properties say. */
function possibleValues(step: string, field: PrimitiveField): unknown[] | undefined {
  const bare = withoutKey(step, field.name)
  // Older writers named the folder of null `default`.
  if (bare === NULL_FOLDER || bare === 'default') return field.type === 'string' ? [null, '', bare] : [null]
  const texts = [...new Set([step, bare, unescapeName(step), unescapeName(bare)])]
  const values = texts.filter(text => canonicalText(text, field)).map(text => partitionValue(text, field))
  return values.length > 0 ? values : undefined
}

export function partitionFactsOf(folder: string, partitioning: Partitioning, fields: Field[]): PartitionFacts {
  const steps = stepsOf(folder, partitioning.fields.length)
  const find = finderIn(fields, fields)
  const constants = new Map<string, unknown>()
  const possible = new Map<string, unknown[] | undefined>()
  for (const [index, { name, isVerbatim }] of partitioning.fields.entries()) {
    const field = find(name)
    if (!field) continue
    if (partitioning.isDropped && isVerbatim) constants.set(field.name, droppedValue(steps[index], field, partitioning))
    else if (partitioning.isDropped)
      throw unsupported(`a dropped partition column whose folders are computed (${quote(name)})`)
    else if (isVerbatim && steps[index] && SPELT_ALIKE.test(field.type))
      possible.set(field.name, possibleValues(steps[index], field as PrimitiveField))
  }
  if (constants.size > 0) return { constants }
  const mayPass = (test: Test): boolean =>
    possible.get(test.path[0])?.some(value => !isNever(testPartition(test, value))) ?? true
  return { mayPass }
}
