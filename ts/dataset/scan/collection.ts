// Many files as one thing to scan.

import { type Field, type PrimitiveField, primitivesOf } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { indexLeaves, type Leaf } from '../../format/schema.js'
import type { Requester } from '../../io/source.js'
import { ALWAYS, type Condition, testsOf } from '../../plan/condition.js'
import { compileFilter, type Filter, loadLists } from '../../plan/filter.js'
import { planRange, type RowGroupPlan } from '../../plan/plan.js'
import type { Columns } from '../../plan/projection.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import type { Filtering } from '../../read/filter/filtering.js'
import { type Part, planFiltered, type Scannable, type ScanRequest } from '../../read/scan/parts.js'
import { ParquetError, placed } from '../../support/errors.js'
import { ignore } from '../../support/promises.js'
import { sum } from '../../support/sum.js'
import { inTurn, isTurnOver } from '../../support/turns.js'
import { fitsAsItIs } from '../../write/schema/fields.js'
import { withoutDeleted } from '../list/deletions.js'
import { partitionValue } from '../list/key-text.js'
import { knownRowCount, loadMembers, type Member, type Shared } from '../list/member.js'
import { type PartitionText, textsOf } from '../list/partitions.js'
import type { DatasetColumns } from '../schema/describe.js'
import { renamerFor } from '../schema/field-ids.js'
import { mergeColumns } from '../schema/merge.js'
import { finderIn } from '../schema/names.js'
import { type Constants, FileFilters, OncePerSchema } from './file-filters.js'
import { Readings } from './readings.js'

export function columnsOf(fields: Field[]): Columns {
  const { schema, leaves, leafOf } = indexLeaves(structuredClone(fields))
  return { schema, leaves, leafOf: field => leafOf.get(field) as Leaf }
}

const NO_VALUES = new Map<string, unknown>()

export function partitionValues(
  { partition }: Pick<Member, 'partition'>,
  keys: PrimitiveField[],
): Map<string, unknown> {
  if (keys.length === 0) return NO_VALUES
  const texts = textsOf(partition, keys)
  return new Map(keys.map((key, index) => [key.name, partitionValue(texts[index], key)]))
}

export function allOf(...given: (Filter | undefined)[]): Filter | undefined {
  const filters = given.filter(filter => filter !== undefined)
  return filters.length > 0 ? { $and: filters } : undefined
}

const rowsBefore = ({ rowGroups }: Footer, rowGroup: number): number =>
  sum(rowGroups.slice(0, rowGroup), ({ rowCount }) => rowCount)

/** Which rows of a file a read covers. They are taken off `window`, which holds what is left of `offset` and `limit`. */
function plansOf(
  { share, deletions }: Member,
  file: OpenFile,
  filtering: Filtering | undefined,
  options: ResolvedOptions,
  window: { offset: number; limit: number },
): RowGroupPlan[] {
  const { footer } = file
  const firstRow = share ? rowsBefore(footer, share.start) : 0
  const all = filtering
    ? withoutDeleted(planFiltered(file, filtering, options), deletions)
    : planRange(footer, firstRow + window.offset, window.limit)
  const plans = share ? all.filter(({ rowGroup }) => rowGroup >= share.start && rowGroup < share.end) : all
  window.offset = Math.max(window.offset - (share ? rowsBefore(footer, share.end) : footer.rowCount) + firstRow, 0)
  for (const plan of plans) window.limit -= plan.end - plan.start
  // An array that has grown has room to spare, and a read keeps one for each file.
  return plans.slice()
}

/** Of files with one schema: the keys that they hold themselves, and the values of the others in each partition. */
interface FolderKeys {
  stored: string[]
  known: Map<PartitionText, Map<string, unknown>>
}

export interface Choice {
  member: Member
  skippedBy?: 'partition' | 'statistics'
  part?: Part
}

export class Collection implements Scannable {
  readonly name: string | undefined
  readonly members: Member[]
  readonly columns: Columns
  /** The last of the columns. */
  readonly keys: PrimitiveField[]
  readonly described: DatasetColumns
  readonly closed: AbortSignal
  /** Applies to every read, since the files that it rules out are not here. */
  readonly filter: Filter | undefined
  readonly #shared: Shared
  readonly #keysInUnopened: FolderKeys
  /** Those whose footers had no say in the columns, until they are known to fit. */
  readonly #unchecked: Set<Member>

  constructor(name: string | undefined, members: Member[], columns: DatasetColumns, shared: Shared, filter?: Filter) {
    this.name = name
    this.members = members
    this.columns = columnsOf([...columns.fields, ...columns.keys])
    this.keys = columns.keys
    this.described = columns
    this.closed = shared.closed
    this.filter = filter
    this.#unchecked = new Set(members.filter(member => !member.file))
    this.#keysInUnopened = { stored: columns.storedKeys ?? [], known: new Map() }
    const renamer =
      columns.matchBy && (shared.renamer ?? renamerFor({ ...columns, fields: this.columns.schema.fields }))
    this.#shared = columns.matchBy ? { ...shared, isStated: true, renamer } : shared
  }

  get rowGroupCount(): number {
    const countOf = ({ file, summary, share }: Member): number =>
      share ? share.end - share.start : (file?.footer.rowGroups.length ?? summary?.rowGroups.length ?? 0)
    return sum(this.members, member => countOf(member))
  }

  async plan({ fields, options, stats }: ScanRequest, signal: AbortSignal): Promise<Part[]> {
    const choices = await this.choose(fields, options, { signal, traffic: stats })
    return choices.map(choice => choice.part).filter(part => part !== undefined)
  }

  /** Compiles the filter, and refuses it or `fields` if they touch a column whose types clash. */
  check(fields: Field[], filter: Filter | undefined, options: ResolvedOptions): Condition | undefined {
    const { clashes } = this.described
    const refuse = (name: string | undefined): void => {
      if (name !== undefined && clashes.has(name)) throw clashes.get(name)
    }
    for (const field of fields) if (this.#isMerged(field)) refuse(field.name)
    try {
      const condition = filter && compileFilter(filter, this.columns, options)
      for (const test of condition ? testsOf(condition) : []) refuse(test.path[0])
      return condition
    } catch (error) {
      // An operand may be of the type that the column has in other files.
      refuse((error as ParquetError).column)
      throw error
    }
  }

  /** False for a field of a file's own, which is read as it is stored. */
  #isMerged(field: Field): boolean {
    return !!this.columns.leafOf(primitivesOf(field)[0])
  }

  /** The values of the keys that the file does not hold itself, as far as that is known. */
  #folderValues(member: Member): Constants {
    if (member.constants) return member.constants
    if (this.keys.length === 0) return NO_VALUES
    const footer = (member.file ?? member.summary)?.footer
    const { stored, known } = footer ? this.#keysIn.of(footer) : this.#keysInUnopened
    let values = known.get(member.partition)
    if (!values) {
      values = partitionValues(member, this.keys)
      for (const name of stored) values.delete(name)
      known.set(member.partition, values)
    }
    return values
  }

  readonly #keysIn = new OncePerSchema(({ schema }): FolderKeys => {
    const find = finderIn(schema.fields, this.columns.schema.fields)
    const stored = this.keys.map(key => key.name).filter(name => (find(name)?.type ?? 'null') !== 'null')
    return { stored, known: new Map() }
  })

  async #filtersFor(fields: Field[], options: ResolvedOptions): Promise<FileFilters | undefined> {
    // Under a filter, `offset` and `limit` count the rows that come out, which deleted ones do not.
    const hasDeletions = this.members.some(member => member.loadDeletedRows ?? member.deletions)
    const condition =
      this.check(fields, allOf(this.filter, options.filter), options) ?? (hasDeletions ? ALWAYS : undefined)
    return condition && new FileFilters(await loadLists(condition), this.columns, this.described.defaults)
  }

  /** How many rows a file of a table gives, if that is known without testing them. */
  #statedCount(member: Member, filters: FileFilters | undefined): number | undefined {
    const isWhole = member.stated && (filters?.passesAll(this.#folderValues(member)) ?? true)
    return isWhole ? knownRowCount(member) : undefined
  }

  /** The rows that a table's log can count, and the files that it cannot answer for. */
  async countStated(options: ResolvedOptions): Promise<{ rowCount: number; others: Collection }> {
    const filters = await this.#filtersFor([], options)
    const others: Member[] = []
    let rowCount = 0
    for (const member of this.members) {
      const count = this.#statedCount(member, filters)
      if (count === undefined) others.push(member)
      else rowCount += count
    }
    return { rowCount, others: new Collection(this.name, others, this.described, this.#shared, this.filter) }
  }

  /** Loads the footers of as many of the members as it takes to reach `offset` and `limit`. Returns how many. */
  async #load(
    members: Member[],
    filters: FileFilters | undefined,
    options: ResolvedOptions,
    requester: Requester,
  ): Promise<number> {
    const { offset = 0, limit = Number.POSITIVE_INFINITY } = options
    const isBounded = Number.isFinite(limit) && !!members[0]?.stated
    // Once a footer is known, its count replaces the log's, which may call for more files.
    for (let [loaded, rowCount] = [0, 0]; ; ) {
      let end = isBounded ? loaded : members.length
      for (let expected = rowCount; end < members.length && expected < offset + limit; end++)
        expected += this.#statedCount(members[end], filters) ?? 0
      if (end === loaded) return end
      const [failure] = await loadMembers(members.slice(loaded, end), this.#shared, requester)
      if (failure) throw failure
      if (isBounded) rowCount += sum(members.slice(loaded, end), member => this.#statedCount(member, filters) ?? 0)
      loaded = end
    }
  }

  /** For each file, how it would be read, or why not. */
  async choose(fields: Field[], options: ResolvedOptions, requester: Requester): Promise<Choice[]> {
    const { defaults } = this.described
    const filters = await this.#filtersFor(fields, options)
    const choices: Choice[] = []
    for (const member of this.members) {
      choices.push({ member, skippedBy: filters?.skips(member, this.#folderValues(member)), part: undefined })
      if (filters && isTurnOver()) await inTurn(ignore)
    }
    const unread = choices.filter(choice => !choice.skippedBy)
    const members = unread.map(choice => choice.member)
    unread.length = await this.#load(members, filters, options, requester)

    const all = fields.some(field => this.#isMerged(field)) ? this.columns.schema.fields : fields
    const readings = new Readings(fields, all, defaults)
    const withSignal = { ...options, signal: requester.signal }
    const window = { offset: options.offset ?? 0, limit: options.limit ?? Number.POSITIVE_INFINITY }
    for (const choice of unread) {
      const { member } = choice
      if (member.isEmpty) continue
      const file = this.#checkedFile(member)
      const values = this.#folderValues(member)
      try {
        const filtering = filters && (await filters.of(file, values, withSignal))
        const plans = plansOf(member, file, filtering, options, window)
        const reading = readings.of(file.footer, member.constants)
        const { adapt, sourceOf } = readings.adapterOf(reading, values) ?? {}
        choice.part = { file, fields: reading.stored, filtering, plans, adapt, sourceOf }
      } catch (error) {
        throw placed(error, { source: member.name })
      }
      if (isTurnOver()) await inTurn(ignore)
    }
    return choices
  }

  /** Whether a merge that had included this file would have given the same schema. */
  #fitsMergedSchema(name: string, footer: Footer): boolean {
    const { fields, keys, clashes, settled = [] } = this.described
    const find = finderIn(footer.schema.fields, this.columns.schema.fields)
    const exempt = [...keys.map(key => key.name), ...clashes.keys(), ...settled]
    const exemptInFile = new Set(exempt.map(find))
    const ours = fields.filter(field => !exempt.includes(field.name))
    const merged = mergeColumns([
      { name: 'the dataset', fields: ours },
      { name, fields: footer.schema.fields.filter(field => !exemptInFile.has(field)) },
    ])
    return (
      merged.clashes.size === 0 &&
      merged.fields.length === ours.length &&
      merged.fields.every((field, index) => fitsAsItIs(field, ours[index]))
    )
  }

  /** Refuses a file that the read was planned without, if it is not what was expected. */
  #checkedFile(member: Member): OpenFile {
    const { file, name, share } = member
    if (file && !this.#unchecked.has(member)) return file
    // Without a file, another read has just refused it.
    const fits = file && (!!this.described.matchBy || this.#fitsMergedSchema(name, file.footer))
    if (fits && (!share || file.source.byteLength === share.byteLength)) {
      this.#unchecked.delete(member)
      return file
    }
    member.file = undefined
    throw new ParquetError(
      'SOURCE_CHANGED',
      'The file is not the one that the dataset was planned with. Open the folder again.',
      { source: member.name },
    )
  }
}
