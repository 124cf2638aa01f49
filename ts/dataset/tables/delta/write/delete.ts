import type { Filter } from '../../../../plan/filter.js'
import { ParquetError } from '../../../../support/errors.js'
import { sum } from '../../../../support/sum.js'
import type { Input } from '../../../change/inputs.js'
import { matchesIn, optionsLike } from '../../../change/remove-rows.js'
import type { DeleteReport } from '../../../change/reports.js'
import { rowCountOf } from '../../../list/member.js'
import type { DatasetWriteOptions, DeleteOptions } from '../../../options.js'
import type { AddFile } from '../actions.js'
import type { Commit } from './commit.js'
import { checkMayRemoveRows, checkMayRewrite, type Definition } from './features.js'
import { forColumnsOf, rewrite } from './files.js'
import { collect, type OpenTable, withTable } from './table.js'
import { DeltaTransaction } from './transaction.js'

interface Match {
  add: AddFile
  input: Input
  rowCount: number
}

type Removal = Pick<Commit, 'adds' | 'removes' | 'isAffectedBy'> & { rows: number }

/** The files that have rows which pass the filter. */
export async function findMatches(
  table: OpenTable,
  definition: Definition,
  files: AddFile[],
  filter: Filter,
  options: DatasetWriteOptions,
): Promise<Match[]> {
  const collection = collect(table, definition, files)
  const counts = await matchesIn(collection, filter, options)
  return collection.members.flatMap((member, index) =>
    counts.has(member) ? { add: files[index], input: member as Input, rowCount: counts.get(member) as number } : [],
  )
}

const isPartial = ({ input, rowCount }: Match): boolean => rowCount < rowCountOf(input)

async function planRemoval(
  table: OpenTable,
  definition: Definition,
  filter: Filter,
  options: DatasetWriteOptions,
): Promise<Match[]> {
  checkMayRemoveRows(definition)
  const matches = await findMatches(table, definition, [...table.state.files.values()], filter, options)
  if (matches.some(isPartial)) checkMayRewrite(definition)
  return matches
}

/** Files are written again, and get no deletion vector, so that a vacuum can erase the rows. */
export async function removeRows(
  table: OpenTable,
  transaction: DeltaTransaction,
  definition: Definition,
  filter: Filter,
  options: DatasetWriteOptions,
): Promise<Removal> {
  const matches = await planRemoval(table, definition, filter, options)
  const adds: AddFile[] = []
  for (const { add, input, rowCount } of matches.filter(isPartial)) {
    const own = forColumnsOf(definition, optionsLike(input.file.footer, options))
    const written = await rewrite(table, transaction, [add], own, { definition, filter: { $not: filter } })
    if (sum(written.files, file => file.rows) + rowCount !== rowCountOf(input))
      throw new ParquetError('UNEXPECTED', 'The new file lacks rows that were to stay. Nothing was changed.', {
        source: input.name,
      })
    adds.push(...written.adds)
  }
  return {
    rows: sum(matches, match => match.rowCount),
    adds,
    removes: matches.map(match => match.add),
    isAffectedBy: async added => (await findMatches(table, definition, added, filter, options)).length > 0,
  }
}

export function deleteFromTable(location: string, filter: Filter, options: DeleteOptions): Promise<DeleteReport> {
  return withTable(location, options, async table => {
    const { definition, state } = table
    if (options.dryRun) {
      const matches = await planRemoval(table, definition, filter, options)
      return {
        rows: sum(matches, match => match.rowCount),
        files: matches.length,
        dryRun: true,
        version: state.version,
      }
    }
    return DeltaTransaction.run(table, async transaction => {
      const { rows, ...removal } = await removeRows(table, transaction, definition, filter, options)
      const version = await transaction.commit({ operation: 'DELETE', definition, ...removal })
      return { rows, files: removal.removes.length, dryRun: false, version }
    })
  })
}
