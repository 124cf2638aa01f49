import { MAX_OFFSET } from '../../backend/contract.js'
import { type Explanation, explainPart } from '../../query/explain/explain.js'
import { questionOf } from '../../query/explain/question.js'
import { beginRead, contextOf, placedInFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { settleAll } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import type { Choice, Collection } from './collection.js'

export interface FileExplanation {
  path: string
  /** `'statistics'` are those known without opening the file, as from a summary file. A file that is skipped has no `plan`. */
  skippedBy?: 'partition' | 'statistics'
  plan?: Explanation
}

export interface DatasetExplanation extends Omit<Explanation, 'rowGroups'> {
  filesToRead: number
  filesSkipped: number
  files: FileExplanation[]
}

const CONCURRENT_FILES = 16
const MANY_FILES = 100
const SMALL_FILE_BYTES = 2 ** 22

function summarise(collection: Collection, files: FileExplanation[], indexBytes: number): DatasetExplanation {
  const plans = files.flatMap(file => file.plan ?? [])
  const fileBytes = sum(collection.members, ({ file }) => file?.source.byteLength ?? 0)
  const filesToRead = plans.filter(plan => plan.rowGroupsToRead > 0).length
  const advice =
    filesToRead === files.length && files.length > 0
      ? plans[0].advice.filter(line => files.length === 1 || !line.includes('one row group'))
      : []
  if (files.length >= MANY_FILES && fileBytes < plans.length * SMALL_FILE_BYTES)
    advice.push(`The ${files.length} files are small. compact() would make fewer and larger ones.`)
  return {
    fileBytes,
    bytesToRead: sum(plans, plan => plan.bytesToRead),
    indexBytes,
    filesToRead,
    filesSkipped: files.length - filesToRead,
    rowGroupsToRead: sum(plans, plan => plan.rowGroupsToRead),
    rowGroupsSkipped: collection.rowGroupCount - sum(plans, plan => plan.rowGroupsToRead),
    pagesSkipped: sum(plans, plan => plan.pagesSkipped),
    files,
    advice,
  }
}

export async function explainDataset(
  collection: Collection,
  given: unknown,
  base: ResolvedOptions,
): Promise<DatasetExplanation> {
  const { fields, options, savingsIn } = await questionOf(collection.columns, given, base)
  const stats = emptyStats()
  const read = beginRead(collection.closed, options, stats)
  try {
    const shared = await read.contexts({ byteLimit: MAX_OFFSET, isRandomAccess: false })
    const choices = await collection.choose(fields, options, { signal: read.signal, traffic: stats })
    const savings = await savingsIn?.(choices.flatMap(({ part }) => part ?? []))
    const inSlot = limitConcurrency(CONCURRENT_FILES)
    const explainFile = async ({ member, skippedBy, part }: Choice): Promise<FileExplanation> => {
      if (!part) return { path: member.name, skippedBy }
      const plan = await inSlot(() => explainPart(contextOf(shared, part.file), part, savings)).catch(error =>
        Promise.reject(placedInFile(part.file, error)),
      )
      return { path: member.name, plan: { ...plan, indexBytes: 0 } }
    }
    return summarise(
      collection,
      await settleAll(choices.filter(({ member }) => !member.isEmpty).map(explainFile)),
      stats.bytesRead,
    )
  } finally {
    read.end()
  }
}
