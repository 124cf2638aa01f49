import { type Field, hasAnnotation } from '../../format/fields.js'
import { type ParquetFile, Table } from '../../index.js'
import { ParquetError } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import type { Row } from '../../table/row.js'
import { groupConverter } from './read-values.js'
import type { ParquetSchema } from './schema.js'

/** Few enough that most rows die young. */
const BATCH_ROWS = 4096

export type ColumnList = (string | string[])[]

/** In the file's order. As in parquetjs, names that the file lacks are passed over. */
function selectedPaths({ fieldList }: ParquetSchema, columnList: ColumnList): string[][] {
  const wanted = new Set(columnList.map(column => JSON.stringify([column].flat())))
  const isWanted = (path: string[]): boolean => path.some((_, i) => wanted.has(JSON.stringify(path.slice(0, i + 1))))
  return fieldList.filter(field => !field.isNested && isWanted(field.path)).map(field => field.path)
}

function asStored(field: Field): Field {
  if (field.type === 'struct') return { ...field, annotation: undefined, fields: field.fields.map(asStored) }
  if (field.type === 'list') return { ...field, element: asStored(field.element) }
  return field.type === 'map' ? { ...field, key: asStored(field.key), value: asStored(field.value) } : field
}

/** To parquetjs, a variant is a group like any other. */
function withStoredVariants(table: Table): Table {
  const { fields } = table.schema
  if (!fields.some(field => hasAnnotation(field, 'variant'))) return table
  const chunks = fields.map((_, index) => [...table.column(index).chunks])
  return new Table(fields.map(asStored), chunks, table.numRows, table.column(0).valueOptions, table.stats)
}

export class ParquetCursor {
  readonly schema: ParquetSchema
  readonly #file: ParquetFile
  readonly #closed: AbortSignal
  readonly #columns: string[][] | undefined
  #batches: AsyncGenerator<Table> | undefined
  #loading: Promise<boolean> | undefined
  #convert: ((row: Row) => Row) | undefined
  #rows: Row[] = []
  #position = 0

  /** @internal */
  constructor(file: ParquetFile, schema: ParquetSchema, columnList: ColumnList, closed: AbortSignal) {
    this.schema = schema
    this.#file = file
    this.#closed = closed
    this.#columns = columnList.length > 0 ? selectedPaths(schema, columnList) : undefined
  }

  /** Null after the last row. */
  async next(): Promise<Row | null> {
    if (this.#closed.aborted) throw new ParquetError('CLOSED', 'The reader has been closed.')
    while (this.#position === this.#rows.length) {
      this.#loading ??= this.#load()
      if (!(await this.#loading)) return null
    }
    return this.#rows[this.#position++]
  }

  rewind(): void {
    this.#batches?.return(undefined).catch(ignore)
    this.#batches = this.#loading = undefined
    this.#rows = []
    this.#position = 0
  }

  /** The end, or a failure, stays in `#loading` for every later call. */
  async #load(): Promise<boolean> {
    if (this.#columns?.length === 0) return false
    this.#batches ??= this.#file.batches({ columns: this.#columns, batchRows: BATCH_ROWS })
    const batches = this.#batches
    const { done, value: table } = await batches.next()
    const isRewound = batches !== this.#batches
    if (isRewound) return true
    if (done) return false
    this.#convert ??= groupConverter(this.schema, table.schema.fields)
    this.#rows = withStoredVariants(table).toRows().map(this.#convert)
    this.#position = 0
    this.#loading = undefined
    return true
  }
}
