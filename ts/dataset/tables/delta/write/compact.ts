import { indexLeaves, leafName } from '../../../../format/schema.js'
import { emptyStats } from '../../../../read/file/stats.js'
import { layOut } from '../../../../write/file/layout.js'
import { readingOf } from '../../../change/contents.js'
import type { Input } from '../../../change/inputs.js'
import {
  checkMerged,
  checkSortColumns,
  isDone,
  isSorted,
  mergeGroups,
  rewriteOptions,
} from '../../../change/merge-groups.js'
import type { CompactReport } from '../../../change/reports.js'
import type { CompactOptions } from '../../../options.js'
import type { AddFile } from '../actions.js'
import { fileFieldsOf, rowFieldsOf, storedKeysOf } from './definition.js'
import { forColumnsOf, rewrite } from './files.js'
import { partitionIdOf } from './partitions.js'
import { collect, type OpenTable, withTable } from './table.js'
import { DeltaTransaction } from './transaction.js'

type LiveFile = Input & { add: AddFile }

async function loadFiles(table: OpenTable, options: CompactOptions): Promise<LiveFile[]> {
  const adds = [...table.state.files.values()]
  const collection = collect(table, table.definition, adds)
  await collection.choose([], readingOf(options), { signal: options.signal, traffic: emptyStats() })
  return collection.members.map((member, index) =>
    Object.assign(member as Input, { add: adds[index], path: table.state.keyOf(adds[index]) }),
  )
}

/** A file with a deletion vector is always written again, since it still holds the rows. One that is clustered stays. */
function chooseGroups({ definition }: OpenTable, files: LiveFile[], options: CompactOptions): LiveFile[][] {
  const keys = storedKeysOf(definition)
  const groups = new Map<string, LiveFile[]>()
  for (const file of files) {
    if (!file.add.deletionVector && (file.add.clusteringProvider || isDone(file, options))) continue
    const id = partitionIdOf(file.add, keys)
    if (!groups.get(id)?.push(file)) groups.set(id, [file])
  }
  return [...groups.values()].filter(
    ([first, second]) => second ?? first.add.deletionVector ?? !isSorted(first, options),
  )
}

export function compactTable(location: string, options: CompactOptions): Promise<CompactReport> {
  return withTable(location, options, async table => {
    const { definition } = table
    const files = await loadFiles(table, options)
    checkSortColumns(files, options, indexLeaves(rowFieldsOf(definition)).leaves.map(leafName))
    const groups = chooseGroups(table, files, options)
    const optionsFor = (group: LiveFile[]) => ({
      ...forColumnsOf(definition, rewriteOptions(group, options)),
      ...(options.bloomFilters && { bloomFilters: options.bloomFilters }),
    })
    // What would fail fails in a dry run too.
    for (const group of groups) layOut(fileFieldsOf(definition), optionsFor(group))
    if (options.dryRun)
      return { ...(await mergeGroups(files, groups, options, async () => [])), version: BigInt(table.state.version) }
    return DeltaTransaction.run(table, async transaction => {
      const adds: AddFile[] = []
      const report = await mergeGroups(files, groups, options, async (group, onRows) => {
        const written = await rewrite(
          table,
          transaction,
          group.map(file => file.add),
          optionsFor(group),
          { onRows },
        )
        checkMerged(group, written.files)
        for (const add of written.adds) adds.push(add)
        return written.files
      })
      const removes = groups.flat().map(file => file.add)
      return { ...report, version: await transaction.commit({ operation: 'OPTIMIZE', definition, adds, removes }) }
    })
  })
}
