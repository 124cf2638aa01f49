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
import { checkMayRemoveRows, type Definition, hasChangeFeed } from './features.js'
import { forColumnsOf, rewrite } from './files.js'
import { collect, type OpenTable, withTable } from './table.js'
import { DeltaTransaction } from './transaction.js'

interface Match {
  add: AddFile
  input: Input
  rowCount: number
}

type Removal = Pick<Commit, 'adds' | 'removes' | 'changeFiles' | 'isAffectedBy'> & { rows: number }

/** The files that have rows which pass the filter. */
async function findMatches(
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

/**
 * Puts `inserted` in the place of the rows that pass the filter. Files are written again, and get no deletion vector, so
 * that a vacuum can erase the rows.
 */
export async function replaceRows(
  table: OpenTable,
  transaction: DeltaTransaction,
  { definition, filter, inserted }: { definition: Definition; filter: Filter; inserted: AddFile[] },
  options: DatasetWriteOptions,
): Promise<Removal> {
  const matches = await findMatches(table, definition, [...table.state.files.values()], filter, options)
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
  const removes = matches.map(match => match.add)
  // A feed can tell what happened from whole files that come and go. Otherwise its own files must hold every change.
  const changeFiles: AddFile[] = []
  if (hasChangeFeed(definition) && adds.length > 0) {
    const { backend, threads, signal } = options
    for (const [changeType, files] of [
      ['delete', removes],
      ['insert', inserted],
    ] as const)
      for (const file of files) {
        const copy = { definition, filter, changeType }
        changeFiles.push(...(await rewrite(table, transaction, [file], { backend, threads, signal }, copy)).adds)
      }
  }
  return {
    rows: sum(matches, match => match.rowCount),
    adds: [...adds, ...inserted],
    removes,
    changeFiles,
    isAffectedBy: async added => (await findMatches(table, definition, added, filter, options)).length > 0,
  }
}

export function deleteFromTable(location: string, filter: Filter, options: DeleteOptions): Promise<DeleteReport> {
  return withTable(location, options, async table => {
    const { definition, state } = table
    checkMayRemoveRows(definition)
    if (options.dryRun) {
      const matches = await findMatches(table, definition, [...state.files.values()], filter, options)
      return {
        rows: sum(matches, match => match.rowCount),
        files: matches.length,
        dryRun: true,
        version: BigInt(state.version),
      }
    }
    return DeltaTransaction.run(table, async transaction => {
      const { rows, ...removal } = await replaceRows(table, transaction, { definition, filter, inserted: [] }, options)
      const version = await transaction.commit({ operation: 'DELETE', definition, ...removal })
      return { rows, files: removal.removes.length, dryRun: false, version }
    })
  })
}
