// Takes data in any of its forms, settles the schema, and hands batches on in order.

import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { isBuffer } from '../../io/memory.js'
import { throwIfAborted } from '../../support/abort.js'
import { bufferGone, invalidArgument, ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { ignore } from '../../support/promises.js'
import { inTurn, isTurnOver } from '../../support/turns.js'
import { isBytes } from '../../support/validate.js'
import type { ColumnChunk, StructChunk } from '../../table/chunk.js'
import { inRow, refuse } from '../../table/misfit.js'
import type { ValueOptions } from '../../table/scalars.js'
import { Table } from '../../table/table.js'
import { type BatchConsumer, batchesOfTable, fieldsOfTable } from '../batch.js'
import { CategoryOrders } from '../encode/categories.js'
import { describeNewFile } from '../metadata/describe.js'
import type { Metadata } from '../metadata/keys.js'
import { Rewrite, rewriteOfTable } from '../metadata/rewrite.js'
import type { WriteOptions } from '../options.js'
import { resolveFields } from '../schema/fields.js'
import { ChunkBuilder, isRecord } from './builders.js'
import { arrayChunk, convertChunk, describeArray, matchNames, nullChunk } from './columns.js'
import { refusingSelfReferences } from './file-references.js'
import { isList, Sketch, snapshot } from './infer.js'

const loadArrow = lazy(() => import('../arrow/from-arrow.js'))
const loadArrowStreams = lazy(() => import('../arrow/streams.js'))

/** The most that is converted before it is handed on, and that waits while a stream's schema is inferred. */
const BATCH_ROWS = 2 ** 16
const BATCH_BYTES = 2 ** 24
const ROWS_PER_CHECK = 256
const FEW_ROWS = 256

/** A row can have a key named "schema" too, but no methods. */
const isArrow = (data: unknown): boolean =>
  typeof (data as { getChildAt?: unknown })?.getChildAt === 'function' && 'schema' in (data as object)

/** IPC bytes, or a RecordBatchReader. */
const isArrowStream = (data: unknown): boolean =>
  isBytes(data) || isBuffer(data) || (typeof Object(data).readAll === 'function' && 'isAsync' in Object(data))

const isTableLike = (data: unknown): boolean => data instanceof Table || data instanceof Rewrite || isArrow(data)

/** What is known of a write once its fields are. */
export interface Plan {
  fields: Field[]
  /** Whether the fields come from JavaScript values. */
  isInferred: boolean
  categories: CategoryOrders
  /** Of the file that the first rows were read from, if they were. */
  source: Footer | undefined
  /** The key-value metadata of a file that stores these of the fields. Call it after the file's last row. */
  describe(stored: Field[]): Promise<Metadata>
}

type Target = Plan & { consumer: BatchConsumer }

export class Intake {
  readonly #options: WriteOptions
  readonly #signal: AbortSignal
  readonly #maxRows: number
  readonly #open: (plan: Plan) => BatchConsumer
  #target: Target | undefined
  /** Set if the first data was read from Parquet. */
  #rewrite: Rewrite | undefined
  /** Of all that has been taken. */
  #rowCount = 0
  #meter = { bytes: 0 }
  #rows: ChunkBuilder | undefined
  readonly #expected: Field[] | undefined
  readonly #sketch: Sketch
  readonly #waiting: unknown[] = []

  /** `open` is called once, as soon as the fields are known. Values without a schema take the `expected` types that fit them. */
  constructor(options: WriteOptions, signal: AbortSignal, open: (plan: Plan) => BatchConsumer, expected?: Field[]) {
    this.#expected = expected
    this.#sketch = new Sketch([], 0, expected && { name: '', nullable: false, type: 'struct', fields: expected })
    this.#options = options
    this.#signal = signal
    this.#open = open
    this.#maxRows = Math.min(options.rowGroupRows ?? BATCH_ROWS, BATCH_ROWS)
  }

  /**
   * With `isWhole`, nothing else will come, and `data` stays as it is until the file is closed. With `keepsOrder`, its
   * rows also go into one file, as they stand.
   */
  async add(data: unknown, isWhole: boolean, keepsOrder = false): Promise<void> {
    if (isTableLike(data)) return this.#addTable(data, keepsOrder)
    if (isArrowStream(data)) return this.add(await (await loadArrowStreams()).arrowTablesOf(data), isWhole)
    if (Array.isArray(data) && isWhole && !data.some(isTableLike) && !this.#bySchema()) await this.#inferFrom(data)
    if (typeof data !== 'object' || data === null || ArrayBuffer.isView(data))
      throw invalidArgument('the data', 'rows, columns or a table', data)
    if (Symbol.iterator in data) {
      for (const item of data as Iterable<unknown>) {
        const busy = this.#addItem(item)
        if (busy) await busy
      }
    } else if (Symbol.asyncIterator in data) {
      for await (const item of data as AsyncIterable<unknown>) await this.#addItem(item)
    } else if (isRecord(data) && Object.values(data).every(isList) && Object.keys(data).length > 0) {
      await this.#addArrays(data as Record<string, ArrayLike<unknown>>, !isWhole)
    } else
      throw invalidArgument('the data', 'an array of rows (even for one), a table, or an array for each column', data)
  }

  /** Hands on the rows that are still here. */
  async flush(): Promise<void> {
    if (!this.#bySchema()) {
      if (this.#waiting.length === 0 && !this.#sketch.describe('').fields)
        throw new ParquetError('INVALID_ARGUMENT', 'There are no rows to infer the columns from. Pass a schema.')
      await this.#stopWaiting()
    }
    const rows = this.#rows?.finish() as StructChunk | undefined
    this.#rows = undefined
    if (rows) await this.#target?.consumer.add({ rowCount: rows.length, columns: rows.children })
  }

  #settle(fields: Field[], isInferred = false): Target {
    const categories = new CategoryOrders(fields)
    const describe = (stored: Field[]): Promise<Metadata> =>
      describeNewFile(stored, this.#options, categories, this.#rewrite)
    const plan = { fields, isInferred, categories, source: this.#rewrite?.footer, describe }
    this.#target = { ...plan, consumer: refusingSelfReferences(fields, this.#open(plan)) }
    return this.#target
  }

  /** A given schema is settled only by the first data, which may have to choose the type of an INT96 column. */
  #bySchema(): Target | undefined {
    const { schema } = this.#options
    if (this.#target || !schema) return this.#target
    return this.#settle(resolveFields(schema.fields.map(field => this.#rewrite?.replacementFor(field) ?? field)))
  }

  #sketchRow(row: unknown, rowNumber: number): void {
    try {
      this.#sketch.add(isRecord(row) ? row : refuse('an object for each row', row))
    } catch (error) {
      throw inRow(error, rowNumber)
    }
  }

  async #inferFrom(rows: unknown[]): Promise<void> {
    for (let row = 0; row < rows.length; row++) {
      this.#sketchRow(rows[row], row)
      if (row % ROWS_PER_CHECK === 0 && isTurnOver()) await this.#takeTurn()
    }
    if (rows.length > 0) this.#settle(resolveFields(this.#sketch.describe('').fields), true)
  }

  async #stopWaiting(): Promise<void> {
    this.#settle(resolveFields(this.#sketch.describe('').fields), true)
    this.#rowCount = 0
    await this.add(this.#waiting.splice(0), false)
  }

  async #takeTurn(): Promise<void> {
    await inTurn(ignore)
    throwIfAborted(this.#signal)
  }

  /** Returns a promise only if there is something to wait for, which spares most rows an `await`. */
  #addItem(item: unknown): Promise<void> | undefined {
    throwIfAborted(this.#signal)
    if (isTableLike(item)) return this.#addTable(item)
    const target = this.#bySchema()
    if (!target) {
      this.#sketchRow(item, this.#rowCount++)
      const isEnough =
        this.#waiting.push(snapshot(item, this.#meter)) >= BATCH_ROWS || this.#meter.bytes >= 4 * BATCH_BYTES
      if (isEnough) {
        this.#sketch.allowExpected()
        return this.#stopWaiting()
      }
    } else {
      if (!this.#rows) {
        this.#meter = { bytes: 0 }
        this.#rows = new ChunkBuilder(
          { name: '', nullable: false, type: 'struct', fields: target.fields },
          [],
          this.#meter,
        )
      }
      try {
        this.#rows.add(item)
      } catch (error) {
        throw inRow(error, this.#rowCount)
      }
      this.#rowCount++
      if (this.#rows.length >= this.#maxRows || this.#meter.bytes >= BATCH_BYTES) return this.flush()
    }
    return this.#rowCount % ROWS_PER_CHECK === 0 && isTurnOver() ? this.#takeTurn() : undefined
  }

  async #targetFor(describe: () => Field[], isInferred = false): Promise<Target> {
    if (this.#target || this.#waiting.length > 0) await this.flush()
    return this.#bySchema() ?? this.#settle(describe(), isInferred)
  }

  async #emit(
    consumer: BatchConsumer,
    fields: Field[],
    rowCount: number,
    chunkOf: (field: Field, index: number) => Promise<ColumnChunk>,
  ): Promise<void> {
    const columns: ColumnChunk[] = []
    for (const [index, field] of fields.entries()) columns.push(await chunkOf(field, index))
    throwIfAborted(this.#signal)
    this.#rowCount += rowCount
    await consumer.add({ rowCount, columns })
  }

  async #addTable(given: unknown, keepsOrder = false): Promise<void> {
    const isFirst = !this.#target && this.#waiting.length === 0
    if (given instanceof Rewrite) {
      if (isFirst) this.#rewrite = given
      for await (const table of given) await this.#addTable(table)
      return
    }
    if (isFirst && given instanceof Table && given.origins.length > 0)
      this.#rewrite ??= await rewriteOfTable(given, keepsOrder)
    const rewrite = this.#rewrite
    const arrow = given instanceof Table ? undefined : (await loadArrow()).fromArrow(given)
    const { fields, consumer, categories } = await this.#targetFor(() =>
      resolveFields(rewrite?.fields ?? arrow?.fields ?? fieldsOfTable(given as Table)),
    )
    const table = rewrite && given instanceof Table ? rewrite.withIndex(given, fields) : given
    const source = arrow ?? { fields: fieldsOfTable(table as Table), batches: batchesOfTable(table as Table) }
    const positions = matchNames(
      source.fields.map(field => field.name),
      fields,
      this.#rowCount,
    )
    // Whether bytes are text is the reader's to say; everything else is converted exactly.
    const { binary, string }: ValueOptions =
      table instanceof Table && source.fields.length > 0 ? table.column(0).valueOptions : {}
    for (const { rowCount, columns } of source.batches) {
      await this.#emit(consumer, fields, rowCount, (field, index) => {
        const position = positions[index]
        if (position === undefined) return nullChunk(field, rowCount, this.#rowCount)
        categories.collect(source.fields[position], columns[position])
        return convertChunk(source.fields[position], columns[position], field, this.#rowCount, { binary, string })
      })
    }
  }

  async #addArrays(data: Record<string, ArrayLike<unknown>>, isLent: boolean): Promise<void> {
    const entries = Object.entries(data)
    const [[firstName, { length }]] = entries
    for (const [column, values] of entries) {
      if (values.length === length) continue
      const reason = `The column has ${values.length} values, where ${JSON.stringify(firstName)} has ${length}. A single row goes in an array.`
      throw new ParquetError('INVALID_ARGUMENT', reason, { column })
    }
    // Rows collect in one builder, and can wait for the values that show their types.
    const isBetterAsRows = this.#bySchema()
      ? length < FEW_ROWS
      : isLent && length < BATCH_ROWS && entries.every(([, values]) => Array.isArray(values))
    if (isBetterAsRows) {
      if (!this.#target) this.#sketch.add(Object.fromEntries(entries.map(([name]) => [name, null])))
      return this.add(
        Array.from({ length }, (_, row) => Object.fromEntries(entries.map(([name, values]) => [name, values[row]]))),
        false,
      )
    }
    const { fields, consumer } = await this.#targetFor(
      () =>
        resolveFields(
          entries.map(([name, values]) =>
            describeArray(
              name,
              values,
              this.#expected?.find(field => field.name === name),
            ),
          ),
        ),
      true,
    )
    const positions = matchNames(Object.keys(data), fields, this.#rowCount)
    for (let start = 0; start < length; start += BATCH_ROWS) {
      const end = Math.min(start + BATCH_ROWS, length)
      await this.#emit(consumer, fields, end - start, (field, index) => {
        const position = positions[index]
        if (position === undefined) return nullChunk(field, end - start, this.#rowCount)
        const [column, values] = entries[position]
        return arrayChunk(values, start, end, field, this.#rowCount, isLent).finally(() => {
          if (values.length < length) throw bufferGone({ column })
        })
      })
    }
  }
}
