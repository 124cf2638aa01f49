// Batches into the files of their partitions. Rows are sorted by partition first, spilling if need be, so that one file is
// open at a time however many partitions there are.
import type { Field, PrimitiveField } from '../../format/fields.js'
import type { Leaf } from '../../format/schema.js'
import type { Batch, FixedChunk } from '../../table/chunk.js'
import { readValues } from '../../table/values.js'
import { type BatchConsumer, sliceBatch } from '../../write/batch.js'
import type { Engine } from '../../write/file/engine.js'
import { type Layout, layOut } from '../../write/file/layout.js'
import type { Plan } from '../../write/input/intake.js'
import { Sorter } from '../../write/sort/sorter.js'
import { type PartitionText, textOf } from '../list/partitions.js'
import type { Transaction } from '../list/store.js'
import type { DatasetWriteOptions } from '../options.js'
import { fileColumnsOf } from './file-columns.js'
import { FileSeries } from './file-series.js'
import type { Existing } from './fit.js'
import { areAllMidnight, type Key, keysAmong } from './keys.js'
import type { Namer } from './names.js'
import { inSpellingOf } from './spelling.js'

/** A write in the columns of a table. */
export interface Conformed {
  plan: Plan
  partitionBy: DatasetWriteOptions['partitionBy']
  adapt(batch: Batch): Promise<Batch>
}

export interface Staging {
  transaction: Pick<Transaction, 'create'>
  names: Namer
  /** The dataset that the rows join. Without it, the files have the fields of the rows. */
  existing?: Existing
  /** Whether a write of no rows still makes one file. */
  keepsSchema?: boolean
  /** For a table, whose log states the columns. Called once, before any file is created. */
  conform?(plan: Plan, first: Batch | undefined): Conformed
  /** The same fields under the names and ids that files give them. */
  storedAs?(fields: Field[]): Field[]
}

function renamed({ columns, sortKeys }: Layout, fields: Field[]): Layout {
  const layout = layOut(fields, {})
  const withNewLeaf = <Item extends { leaf: Leaf }>(item: Item): Item => ({
    ...item,
    leaf: layout.leaves[item.leaf.index],
  })
  return { ...layout, columns: columns.map(withNewLeaf), sortKeys: sortKeys.map(withNewLeaf) }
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
    const knownKeys = staging.existing?.keys ?? []
    const keys = keysAmong(plan.fields, options, knownKeys)
    const { fields, dataOf, describe } = fileColumnsOf(plan, keys, first, staging.existing, options)
    const isKey = (name: string): boolean => keys.some(key => (key.source ?? key.field).name === name)
    const fileOptions = inSpellingOf(fields, {
      ...options,
      sortBy: options.sortBy?.filter(key => !isKey(typeof key === 'string' ? key : key.column)),
    })
    const mayBeDay = ({ field, source }: Key): boolean =>
      plan.isInferred &&
      !!source &&
      field.type === 'timestamp' &&
      field.unit === 'ms' &&
      field.utc &&
      !knownKeys.some(key => key.name === field.name)
    this.fields = fields
    this.#keys = keys
    this.#dayKeys = new Set(keys.filter(mayBeDay))
    this.#dataOf = dataOf
    const fileEngine = { ...engine, categories: plan.categories }
    const layout = layOut(fields, fileOptions)
    const stored = staging.storedAs ? renamed(layout, staging.storedAs(fields)) : layout
    this.series = new FileSeries(staging, fileEngine, stored, fileOptions, describe)
    // The files may have a column with the name of a key.
    const keyFields = keys.map(({ field }) => ({ ...field, name: `${field.name} (partition key)` }))
    const order = [...keyFields.map(field => field.name), ...(fileOptions.sortBy ?? [])]
    if (order.length > 0)
      this.#sorter = new Sorter(engine, layOut([...fields, ...keyFields], { sortBy: order }), fileOptions, signal)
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
