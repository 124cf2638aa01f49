// Data into the staged files of a transaction.

import type { Field, PrimitiveField } from '../../format/fields.js'
import { onAbort, unlessAborted } from '../../support/abort.js'
import { placed } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import type { Batch } from '../../table/chunk.js'
import { startEngine } from '../../write/file/engine.js'
import { Intake, type Plan } from '../../write/input/intake.js'
import { withoutValues } from '../../write/redact.js'
import type { DatasetWriteOptions } from '../options.js'
import type { WrittenFile } from './file-series.js'
import { type Conformed, Partitioner, type Staging } from './partitioner.js'
import type { DatasetSummary } from './reports.js'

export interface Staged {
  files: WrittenFile[]
  /** Of the files. */
  fields: Field[]
  keys: PrimitiveField[]
}

/** Values that come without a schema take the types of `expected` where they fit them. */
export async function writeFiles(
  staging: Staging,
  data: unknown,
  options: DatasetWriteOptions,
  expected?: Field[],
): Promise<Staged> {
  const ending = new AbortController()
  const stopListening = onAbort(options.signal, error => ending.abort(error))
  const { signal } = ending
  let partitioner: Partitioner | undefined
  const write = async (): Promise<Staged> => {
    const engine = await startEngine(options, signal)
    let plan: Plan
    let adapt: Conformed['adapt'] | undefined
    const start = (first?: Batch): Partitioner => {
      if (partitioner) return partitioner
      const conformed = staging.conform?.(plan, first)
      const own = conformed ? { ...options, partitionBy: conformed.partitionBy } : options
      adapt = conformed?.adapt
      partitioner = new Partitioner(staging, conformed?.plan ?? plan, first, engine, own, signal)
      return partitioner
    }
    const open = (settled: Plan) => {
      plan = settled
      return { add: async (batch: Batch) => start(batch).add(adapt ? await adapt(batch) : batch) }
    }
    const intake = new Intake(options, signal, open, expected)
    await intake.add(data, true)
    await intake.flush()
    const started = start()
    const { series, fields } = started
    await started.drain()
    if (staging.keepsSchema && (await series.finish()).length === 0) await series.begin([])
    return { files: await series.finish(), fields, keys: started.keys }
  }
  try {
    return await unlessAborted(write(), signal)
  } catch (error) {
    const failure = withoutValues(placed(error, {}), !!options.encryption)
    ending.abort(failure)
    await partitioner?.series.abort(failure)
    throw failure
  } finally {
    stopListening()
    await partitioner?.close()
  }
}

export const summaryOf = (files: WrittenFile[]): DatasetSummary => ({
  rows: sum(files, file => file.rows),
  bytes: sum(files, file => file.bytes),
  rowGroups: sum(files, file => file.rowGroups),
  files: files.map(file => file.path),
})
