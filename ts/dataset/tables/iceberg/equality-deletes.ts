// Rows that are deleted by the values of some of their columns.

import type { Long } from '../../../avro/decoder.js'
import { childrenOf, type Field, type Schema } from '../../../format/fields.js'
import type { Requester } from '../../../io/source.js'
import type { ReadOptions } from '../../../read/file/options.js'
import { ignore } from '../../../support/promises.js'
import { inTurn, isTurnOver } from '../../../support/turns.js'
import { isBytes } from '../../../support/validate.js'
import type { Table } from '../../../table/table.js'
import type { MappedField } from '../../schema/describe.js'
import { readBatches, readFiles } from '../collect.js'
import { DeleteFiles, plainFile } from './delete-files.js'
import type { Entry, ManifestContext } from './manifests.js'
import { columnsOf, type FieldJson, pathTo, type SchemaJson, type TableColumns } from './schema.js'

const ROWS_IN_A_TURN = 2 ** 13

export interface DeleteContext extends ManifestContext {
  /** The one that is read, and then all that the table has had, the newest first. */
  schemas: SchemaJson[]
  nameMapping: MappedField[] | undefined
}

/** The columns that one list of ids compares. Each is named by its id, since a dropped one may have lost its name. */
export interface KeyColumns extends TableColumns {
  paths: string[][]
}

function joinPaths(paths: FieldJson[][]): FieldJson[] {
  const heads = new Map(paths.map(([head]) => [head.id, head]))
  return Array.from(heads.values(), head => {
    const tails = paths.filter(path => path[0].id === head.id && path.length > 1).map(path => path.slice(1))
    const type = tails.length > 0 ? { type: 'struct' as const, fields: joinPaths(tails) } : head.type
    return { ...head, name: String(head.id), required: false, type }
  })
}

export function keyColumnsOf(ids: number[], { schemas }: DeleteContext): KeyColumns {
  if (ids.length === 0) throw new Error('an equality delete names no column')
  const paths = ids.map(id => {
    for (const { fields } of schemas) {
      const path = pathTo(fields, id)
      if (path) return path
    }
    throw new Error(`an equality delete names the field ${id}, which no schema has outside a list or map`)
  })
  return { ...columnsOf(joinPaths(paths)), paths: paths.map(path => path.map(({ id }) => String(id))) }
}

/** Equal for equal values of one type, and for no others. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return `${value.length}:${value}`
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value)
  if (value instanceof Date) return String(value.getTime())
  if (isBytes(value)) return `[${value.join()}]`
  if ('epochNanoseconds' in value) return String(value.epochNanoseconds)
  if ('unscaled' in value) return String(value.unscaled)
  return `[${(value instanceof Map ? [...value] : Object.values(value)).map(textOf).join()}]`
}

function valuesAt(table: Table, [name, ...steps]: string[]): ArrayLike<unknown> {
  const memberOf = (value: unknown, step: string): unknown => (value as Record<string, unknown> | null)?.[step] ?? null
  const values = table.column(name).toArray()
  return steps.length === 0 ? values : Array.from(values, value => steps.reduce(memberOf, value))
}

/** Gives each row's key in a form that a Map compares by value. */
async function forEachKey(columns: ArrayLike<unknown>[], use: (key: unknown, row: number) => void): Promise<void> {
  const [first] = columns
  for (let row = 0; row < first.length; row++) {
    const isPlain = columns.length === 1 && (typeof first[row] === 'bigint' || typeof first[row] === 'string')
    // A null stays apart from the text "null".
    const isNull = columns.length === 1 && first[row] === null
    use(isPlain || isNull ? first[row] : columns.map(values => textOf(values[row])).join(), row)
    if (row % ROWS_IN_A_TURN === 0 && isTurnOver()) await inTurn(ignore)
  }
}

/** For each key, the highest sequence number at which it was deleted. */
type DeletedKeys = Map<unknown, Long>

export class EqualityDeletes extends DeleteFiles<DeletedKeys> {
  readonly #columns: KeyColumns
  readonly #context: DeleteContext

  constructor(columns: KeyColumns, context: DeleteContext) {
    super()
    this.#columns = columns
    this.#context = context
  }

  async rowsOf(data: Entry, requester: Requester): Promise<number[]> {
    const deleted = await this.indexFor(requester)
    const constants = data.file.partition.constantsOf(this.#columns.fields)
    const rows: number[] = []
    await forEachKey(await this.#read(data, constants, requester), (key, row) => {
      if ((deleted.get(key) ?? -1) > data.sequenceNumber) rows.push(row)
    })
    return rows
  }

  protected emptyIndex(): DeletedKeys {
    return new Map()
  }

  protected async addToIndex(deleted: DeletedKeys, entry: Entry, requester: Requester): Promise<void> {
    const columns = await this.#read(entry, undefined, requester)
    if (columns.some(values => values[0] === null)) await this.#checkColumns(entry, requester)
    await forEachKey(columns, key => {
      if ((deleted.get(key) ?? -1) < entry.sequenceNumber) deleted.set(key, entry.sequenceNumber)
      this.#context.storage.checkEntries(deleted.size)
    })
  }

  async #read(
    entry: Entry,
    constants: Map<string, unknown> | undefined,
    requester: Requester,
  ): Promise<ArrayLike<unknown>[]> {
    const { storage, resolve, nameMapping } = this.#context
    const { fields, defaults, paths } = this.#columns
    const files = [{ ...plainFile(entry, resolve), constants }]
    const table = await readFiles(storage, { fields, defaults, nameMapping, matchBy: 'fieldId', files }, {}, requester)
    return paths.map(path => valuesAt(table, path))
  }

  /** A column that the file lacks is read as null, which would delete the wrong rows. */
  async #checkColumns(entry: Entry, requester: Requester): Promise<void> {
    const { storage, resolve } = this.#context
    const file = plainFile(entry, resolve)
    const ids = new Set<unknown>()
    const addIds = (field: Field): void => {
      ids.add(field.fieldId)
      childrenOf(field).forEach(addIds)
    }
    const seeFooter = ({ schema }: { schema: Schema }): ReadOptions => {
      schema.fields.forEach(addIds)
      return { limit: 0 }
    }
    for await (const _ of readBatches(storage, file, seeFooter, requester));
    const missing = entry.file.equality_ids?.find(id => !ids.has(id))
    if (missing !== undefined) throw storage.damaged(`an equality delete file lacks the field ${missing}`, file.path)
  }
}
