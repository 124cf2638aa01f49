// Apache Hudi tables, versions 6 to 9. The metadata table is only an index of what the folders hold, and is not read.
import type { Field } from '../../../format/fields.js'
import type { TableFile, TableFormat } from '../format.js'
import type { TableStorage } from '../storage/storage.js'
import { mapConcurrently, readCommit } from './commits.js'
import { mergedFiles } from './merge.js'
import { partitionFactsOf } from './partitions.js'
import { PROPERTIES_FILE, readConfig } from './properties.js'
import { RecordRules } from './records.js'
import { fieldsOf, refuseMislabelledTimes, refuseRenames } from './schema.js'
import { type FileSlice, readSlices, type View } from './slices.js'
import { readTimeline } from './timeline.js'

function filesOf(storage: TableStorage, { config, includes }: View, slices: FileSlice[], fields: Field[]): TableFile[] {
  const factsByFolder = new Map<string, Omit<TableFile, 'path'>>()
  const checkStored = (stored: Field[]): void => refuseMislabelledTimes(fields, stored)
  let rules: RecordRules | undefined
  return slices.flatMap(slice => {
    const { folder, base, logs } = slice
    const facts = factsByFolder.get(folder) ?? { ...partitionFactsOf(folder, config.partitioning, fields), checkStored }
    factsByFolder.set(folder, facts)
    if (base && logs.length === 0) return { ...facts, path: base.path }
    if (!config.mergeRules) throw storage.damaged('it is copy-on-write, but has a log file', logs[0].path)
    rules ??= new RecordRules(config.mergeRules, fields)
    return mergedFiles(slice, facts, { storage, fields, rules, includes })
  })
}

export const hudi: TableFormat = {
  async snapshot(storage, request) {
    const config = await readConfig(storage)
    // The timeline is listed before the folders, so that the files of each commit are there.
    const timeline = await readTimeline(storage, config)
    const last = timeline.find(request)
    const includes = (time: string): boolean => !!last && time <= last.time && timeline.isCommitted(time)
    const instants = timeline.commits.filter(({ time }) => includes(time))
    const commits = await mapConcurrently(instants, instant => readCommit(storage, instant))
    const view: View = { config, timeline, commits, includes }
    await refuseRenames(storage, view)
    const slices = await readSlices(storage, view)
    const fields = fieldsOf(storage, view, slices.length > 0)
    return {
      info: {
        format: 'hudi',
        version: last && BigInt(last.time),
        timestamp: last && timeline.dateOf(last.time),
        metadata: last?.path ?? PROPERTIES_FILE,
      },
      fields,
      files: filesOf(storage, view, slices, fields),
      matchBy: 'name',
    }
  },

  async history(storage, { limit }) {
    const config = await readConfig(storage)
    const timeline = await readTimeline(storage, config)
    return mapConcurrently(timeline.commits.toReversed().slice(0, limit), async instant => {
      const { time, completionTime, action, operation, written, replaced } = await readCommit(storage, instant)
      return {
        version: BigInt(time),
        timestamp: timeline.dateOf(time),
        operation: action,
        details: {
          ...(operation && { operationType: operation }),
          ...(config.hasCompletionTimes && { completionTime }),
          filesWritten: written.size,
          fileGroupsReplaced: replaced.length,
        },
      }
    })
  },
}
