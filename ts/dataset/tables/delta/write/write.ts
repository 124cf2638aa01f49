import { childrenOf, type Field, groupAnnotationOf, isPrimitive } from '../../../../format/fields.js'
import { ParquetError } from '../../../../support/errors.js'
import { fitsAsItIs } from '../../../../write/schema/fields.js'
import { matchesIn, refuseStrays } from '../../../change/remove-rows.js'
import type { DatasetSummary } from '../../../change/reports.js'
import { summaryOf } from '../../../change/write-files.js'
import type { DatasetWriteOptions } from '../../../options.js'
import type { AddFile } from '../actions.js'
import type { Commit } from './commit.js'
import { deltaColumnsOf, lastColumnId, redefined, rowFieldsOf, storedFields, storedKeysOf } from './definition.js'
import { replaceRows } from './delete.js'
import { checkMayAddRows, checkMayRemoveRows, type Definition } from './features.js'
import { writeRows } from './files.js'
import { partitionIdOf } from './partitions.js'
import { collect, type OpenTable, withTable } from './table.js'
import { DeltaTransaction } from './transaction.js'
import { grownFields, named } from './types.js'

type Replacement = Pick<Commit, 'adds' | 'removes' | 'changeFiles' | 'isAffectedBy' | 'rebase'> & { rows?: number }

/** Whether a file with the fields `own` is a valid file of a table whose files have the fields `theirs`. */
function fitsInto(own: Field[], theirs: Field[]): boolean {
  const fits = (field: Field, other: Field | undefined): boolean => {
    if (!other || field.name !== other.name || field.fieldId !== other.fieldId) return false
    if (isPrimitive(field) || groupAnnotationOf(field)) return fitsAsItIs(field, other)
    return (
      field.type === other.type && (other.nullable || !field.nullable) && fitsInto(childrenOf(field), childrenOf(other))
    )
  }
  return (
    own.every(field => fits(field, named(theirs, field.name))) &&
    theirs.every(other => other.nullable || named(own, other.name))
  )
}

/** An append has read nothing, so it can follow any change after which its files are still valid. */
function rebased(before: Definition, own: Definition, current: Definition): Definition | undefined {
  const namesOf = (fields: Field[]): string => JSON.stringify(fields.map(field => field.name))
  const isRemoved = ({ name }: { name: string }): boolean => !named(deltaColumnsOf(current), name)
  if (deltaColumnsOf(before).some(isRemoved) || namesOf(storedKeysOf(own)) !== namesOf(storedKeysOf(current)))
    return undefined
  let table: Definition
  try {
    const optional = deltaColumnsOf(own).map(column => ({ ...column, nullable: true }))
    table = redefined(
      current,
      grownFields(deltaColumnsOf(current), optional, [], true),
      current.metadata.partitionColumns,
    )
  } catch (error) {
    if (error instanceof ParquetError && error.code === 'SCHEMA_MISMATCH') return undefined
    throw error
  }
  checkMayAddRows(table)
  // Two writers that add a column each under column mapping give both the same id.
  const isMappedTwice = own !== before && lastColumnId(current) !== lastColumnId(before)
  const [ours, theirs] = [own, table].map(each => storedFields(each, rowFieldsOf(each)))
  return !isMappedTwice && fitsInto(ours, theirs) ? table : undefined
}

async function replacementFor(
  table: OpenTable,
  transaction: DeltaTransaction,
  definition: Definition,
  adds: AddFile[],
  options: DatasetWriteOptions,
): Promise<Replacement> {
  const { overwrite, replaceWhere } = options
  if (replaceWhere) {
    refuseStrays(await matchesIn(collect(table, definition, adds), { $not: replaceWhere }, options))
    return replaceRows(table, transaction, { definition, filter: replaceWhere, inserted: adds }, options)
  }
  if (!overwrite) return { adds, removes: [], rebase: current => rebased(table.definition, definition, current) }
  const keys = storedKeysOf(definition)
  const written = new Set(adds.map(add => partitionIdOf(add, keys)))
  const isReplaced = (file: AddFile): boolean => overwrite === true || written.has(partitionIdOf(file, keys))
  const removes = [...table.state.files.values()].filter(isReplaced)
  return { adds, removes, isAffectedBy: async added => added.some(isReplaced) }
}

export function writeTable(location: string, data: unknown, options: DatasetWriteOptions): Promise<DatasetSummary> {
  const isAppend = !options.overwrite && !options.replaceWhere
  const write = async (table: OpenTable): Promise<DatasetSummary> => {
    checkMayAddRows(table.definition)
    if (!isAppend) checkMayRemoveRows(table.definition)
    return DeltaTransaction.run(table, async transaction => {
      const { files, adds, definition } = await writeRows(table, transaction, data, options)
      const { rows, ...change } = await replacementFor(table, transaction, definition, adds, options)
      const parameters = {
        mode: isAppend ? 'Append' : 'Overwrite',
        partitionBy: JSON.stringify(definition.metadata.partitionColumns),
      }
      const version = await transaction.commit({ operation: 'WRITE', parameters, definition, ...change })
      return { ...summaryOf(files), ...(rows !== undefined && { rowsDeleted: rows }), version }
    })
  }
  return withTable(location, options, write, true)
}
