// Data into the staged files of a transaction. Rows are sorted by partition first, spilling if need be, so that one
// file is open at a time however many partitions there are.

import { onAbort, unlessAborted } from '../abort.js'
import { ParquetError, placed } from '../errors.js'
import type { Field, PrimitiveField } from '../format/fields.js'
import { suggest } from '../suggest.js'
import type { Batch } from '../table/chunk.js'
import { readValues } from '../table/values.js'
import { type BatchConsumer, sliceBatch } from '../write/batch.js'
import { withoutValues } from '../write/discretion.js'
import { Intake } from '../write/intake.js'
import { layOut } from '../write/layout.js'
import { startEngine } from '../write/session.js'
import { Sorter } from '../write/sorter.js'
import { FileSeries, type WrittenFile } from './file-series.js'
import type { DatasetWriteOptions } from './options.js'
import { canPartition, placeOf, textOf } from './partitions.js'
import type { Transaction } from './store.js'

function keysAmong(fields: Field[], names: readonly string[]): PrimitiveField[] {
  const keys = [...new Set(names)].map(name => {
    const field = fields.find(each => each.name === name)
    if (!field)
      throw new ParquetError(
        'UNKNOWN_COLUMN',
        `There is no such column to partition by. ${suggest(
          name,
          fields.map(each => each.name),
        )}`,
        { column: name },
      )
    if (canPartition(field) && name !== '') return field
    throw new ParquetError('INVALID_ARGUMENT', `This column, of type ${field.type}, cannot name folders.`, {
      column: name,
    })
  })
  if (keys.length === fields.length)
    throw new ParquetError('INVALID_ARGUMENT', 'partitionBy must leave a column for the files.')
  return keys
}

function refuseEncryptedKeys(keys: PrimitiveField[], { encryption }: DatasetWriteOptions): void {
  const key = encryption && keys.find(({ name }) => !encryption.columns || Object.hasOwn(encryption.columns, name))
  if (!key) return
  const reason = 'Folder names would show the values of this encrypted column. List the others in encryption.columns.'
  throw new ParquetError('INVALID_ARGUMENT', reason, { column: key.name })
}

/** Takes batches that are sorted by their partition keys. */
function splitter(fields: Field[], keys: PrimitiveField[], series: FileSeries, folder: string): BatchConsumer {
  const positions = keys.map(key => fields.indexOf(key))
  const folderAt = ({ columns }: Batch, row: number): string =>
    folder +
    placeOf(
      keys.map((key, index) => [
        key.name,
        textOf(key, readValues(key, columns[positions[index]], {}, row, row + 1)[0]),
      ]),
    ).folder
  return {
    async add(batch) {
      const stored = { ...batch, columns: batch.columns.filter((_, column) => !positions.includes(column)) }
      for (let start = 0, end = 1; start < batch.rowCount; start = end++) {
        const name = folderAt(batch, start)
        for (let high = batch.rowCount; end < high; ) {
          const middle = Math.ceil((end + high) / 2)
          if (folderAt(batch, middle - 1) === name) end = middle
          else high = middle - 1
        }
        await series.add(name, sliceBatch(stored, start, end))
      }
    },
  }
}

export interface Staged {
  files: WrittenFile[]
  /** Of the files. */
  fields: Field[]
  keys: PrimitiveField[]
}

/** With `keepsSchema`, a write of no rows and no partitions still makes one file. */
export async function writeFiles(
  transaction: Transaction,
  folder: string,
  data: unknown,
  options: DatasetWriteOptions,
  keepsSchema: boolean,
): Promise<Staged> {
  const ending = new AbortController()
  const stopListening = onAbort(options.signal, error => ending.abort(error))
  const { signal } = ending
  const parts: { series?: FileSeries; sorter?: Sorter; out?: BatchConsumer; fields: Field[]; keys: PrimitiveField[] } =
    { fields: [], keys: [] }
  const write = async (): Promise<Staged> => {
    const engine = await startEngine(options, signal)
    const intake = new Intake(options, signal, ({ fields: all, categories, describe }) => {
      const keys = keysAmong(all, options.partitionBy ?? [])
      refuseEncryptedKeys(keys, options)
      const isStored = (name: string): boolean => !keys.some(key => key.name === name)
      const fields = all.filter(field => isStored(field.name))
      const sortBy = (options.sortBy ?? []).filter(key => isStored(typeof key === 'string' ? key : key.column))
      const series = new FileSeries(
        transaction,
        { ...engine, categories },
        layOut(fields, { ...options, sortBy }),
        options,
        () => describe(fields),
      )
      const order = [...keys.map(key => key.name), ...sortBy]
      const sorter = order.length > 0 ? new Sorter(engine, layOut(all, { sortBy: order }), options, signal) : undefined
      const out = splitter(all, keys, series, folder)
      Object.assign(parts, { series, sorter, out, fields, keys })
      return sorter ?? out
    })
    await intake.add(data, true)
    await intake.flush()
    const { series, sorter, out, fields, keys } = parts as Required<typeof parts>
    await sorter?.drain(out)
    if (keepsSchema && keys.length === 0 && (await series.finish()).length === 0) await series.begin(folder)
    return { files: await series.finish(), fields, keys }
  }
  try {
    return await unlessAborted(write(), signal)
  } catch (error) {
    const failure = withoutValues(placed(error, {}), !!options.encryption)
    ending.abort(failure)
    await parts.series?.abort(failure)
    throw failure
  } finally {
    stopListening()
    await parts.sorter?.close()
  }
}
