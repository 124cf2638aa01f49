// Batches into the files of their partitions. Rows are sorted by partition first, spilling if need be, so that one file is
// open at a time however many partitions there are.
import type { Field, PrimitiveField } from '../../format/fields.js'
import type { Batch, FixedChunk } from '../../table/chunk.js'
import { readValues } from '../../table/values.js'
import { type BatchConsumer, sliceBatch } from '../../write/batch.js'
import type { Engine } from '../../write/file/engine.js'
import { layOut } from '../../write/file/layout.js'
import type { Plan } from '../../write/input/intake.js'
import { Sorter } from '../../write/sort/sorter.js'
import { type PartitionText, textOf } from '../list/partitions.js'
import type { Transaction } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import { FileSeries } from './file-series.js'
import type { Fit } from './fit.js'
import { areAllMidnight, type Key, keysAmong } from './keys.js'
import type { Namer } from './names.js'

export interface Staging {
  transaction: Transaction
  names: Namer
  /** Without it, the files have the fields of the rows. `first` is the first batch of those, if there is one. */
  fit?(fields: Field[], first: Batch | undefined): Fit
  /** The keys whose type the dataset has settled. */
  knownKeys?: Field[]
  /** Whether a write of no rows still makes one file. */
  keepsSchema?: boolean
}

export class Partitioner implements BatchConsumer {
  readonly fields: Field[]
  readonly series: FileSeries
  readonly #keys: Key[]
  readonly #dataOf: (batch: Batch) => Promise<Batch>
  readonly #sorter: Sorter | undefined
  /** A JavaScript Date is also how a day is read, so a key of Dates is one of days while they are all at midnight. */
  readonly #dayKeys: Set<Key>

  constructor(
    staging: Staging,
    plan: Plan,
    first: Batch | undefined,
    engine: Engine,
    options: DatasetWriteOptions,
    signal: AbortSignal,
  ) {
    const keys = keysAmong(plan.fields, options)
    const isData = (name: string): boolean => !keys.some(key => key.field.name === name)
    const positions = plan.fields.flatMap((field, position) => (isData(field.name) ? [position] : []))
    const withoutKeys = ({ rowCount, columns }: Batch): Batch => ({
      rowCount,
      columns: positions.map(position => columns[position]),
    })
    const own = positions.map(position => plan.fields[position])
    const { fields, adapt } = staging.fit?.(own, first && withoutKeys(first)) ?? {
      fields: own,
      adapt: async batch => batch,
    }
    const sortBy = (options.sortBy ?? []).filter(key => isData(typeof key === 'string' ? key : key.column))
    const order = [...keys.map(key => key.field.name), ...sortBy]
    const mayBeDay = ({ field }: Key): boolean =>
      plan.isInferred &&
      plan.fields.includes(field) &&
      field.type === 'timestamp' &&
      field.unit === 'ms' &&
      field.utc &&
      !staging.knownKeys?.some(key => key.name === field.name)
    this.fields = fields
    this.#keys = keys
    this.#dayKeys = new Set(keys.filter(mayBeDay))
    this.#dataOf = batch => adapt(withoutKeys(batch))
    this.series = new FileSeries(
      staging,
      { ...engine, categories: plan.categories },
      layOut(fields, { ...options, sortBy }),
      options,
      () => plan.describe(fields),
    )
    const sorted = [...fields, ...keys.map(key => key.field)]
    this.#sorter = order.length > 0 ? new Sorter(engine, layOut(sorted, { sortBy: order }), options, signal) : undefined
  }

  /** Final once every batch has been added. */
  get keys(): PrimitiveField[] {
    return this.#keys.map(key =>
      this.#dayKeys.has(key)
        ? { name: key.field.name, nullable: true, type: 'date', physicalType: 'INT32' }
        : key.field,
    )
  }

  async add(batch: Batch): Promise<void> {
    const keyChunks = this.#keys.map(key => key.chunkOf(batch))
    for (const key of this.#dayKeys)
      if (!areAllMidnight(keyChunks[this.#keys.indexOf(key)] as FixedChunk)) this.#dayKeys.delete(key)
    const joined = { rowCount: batch.rowCount, columns: [...(await this.#dataOf(batch)).columns, ...keyChunks] }
    await (this.#sorter ? this.#sorter.add(joined) : this.#addSorted(joined))
  }

  async drain(): Promise<void> {
    await this.#sorter?.drain({ add: batch => this.#addSorted(batch) })
  }

  async close(): Promise<void> {
    await this.#sorter?.close()
  }

  #partitionAt({ columns }: Batch, row: number): PartitionText {
    return this.keys.map((spelt, index) => {
      const key = this.#keys[index]
      const [value] = readValues(
        key.field,
        columns[this.fields.length + index],
        this.#dayKeys.has(key) ? { timestamp: 'date' } : {},
        row,
        row + 1,
      ) as unknown[]
      return [spelt.name, textOf(spelt, value)]
    })
  }

  async #addSorted(batch: Batch): Promise<void> {
    const data = { ...batch, columns: batch.columns.slice(0, this.fields.length) }
    for (let start = 0, end = 1; start < batch.rowCount; start = end++) {
      const partition = this.#partitionAt(batch, start)
      const text = JSON.stringify(partition)
      for (let high = batch.rowCount; end < high; ) {
        const middle = Math.ceil((end + high) / 2)
        if (JSON.stringify(this.#partitionAt(batch, middle - 1)) === text) end = middle
        else high = middle - 1
      }
      await this.series.add(partition, sliceBatch(data, start, end))
    }
  }
}
