// How many rows of each row group pass a filter, so that any stretch of them is found without a scan from the start.
import type { Footer } from '../../format/footer.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import { project } from '../../plan/projection.js'
import type { ReadOptions } from '../../read/file/options.js'
import type { SelectionOrigin } from '../../read/scan/origin.js'
import type { Part, Scannable, ScanRequest } from '../../read/scan/parts.js'
import { scan } from '../../read/scan/scan.js'
import { isDamage } from '../../support/damage.js'
import type { ParquetError } from '../../support/errors.js'
import { sum } from '../../support/sum.js'
import type { Batch } from '../../table/chunk.js'
import { certainRowCount } from '../column-source.js'
import { keyNamesOf } from '../order/sort-keys.js'
import { placesInOrder, scansFor } from './sorted-places.js'

type Options = Omit<ReadOptions, 'limits'>

/** The places of so many matches are kept from the count, which spares a rare value a second scan. */
const KEPT_PLACES = 2 ** 18
const MOST_DAMAGED_ROW_GROUPS = 16

export interface Places {
  source: Scannable
  fileOf(footer: Footer): { name: string | undefined; firstPlace: number; firstRowGroup: number }
  requestFor(options: Options, fields?: ScanRequest['fields']): ScanRequest
  narrowed(plansOf: (part: Part) => RowGroupPlan[]): Scannable
}

interface Group {
  count: number
  /** Of all its matches, if they were kept. */
  places?: number[]
}

const originOf = (batch: Batch): SelectionOrigin => batch.origin as SelectionOrigin

export class Matches {
  /** For each row group in which the filter could not be tested, why not. Its rows are left out. */
  readonly damage: ParquetError[] = []
  readonly #places: Places
  readonly #filter: Options['filter']
  /** By the number of the row group among those of all the files, in order. */
  readonly #groups = new Map<number, Group>()

  private constructor(places: Places, filter: Options['filter']) {
    this.#places = places
    this.#filter = filter
  }

  static async find(places: Places, options: Options): Promise<Matches> {
    const matches = new Matches(places, options.filter)
    await matches.#count(options)
    return matches
  }

  get count(): number {
    return sum([...this.#groups.values()], group => group.count)
  }

  /** How often `locate` reads the columns of `orderBy` to reach `offset`. */
  scansFor(offset: number): number {
    return scansFor(offset)
  }

  /** The places of the matches from `offset`, in the order of `orderBy` or else of the files. */
  async locate({ offset = 0, limit = 0, ...options }: Options): Promise<Float64Array> {
    if (options.orderBy?.length) {
      const fields = project(this.#places.source.columns, keyNamesOf(options.orderBy))
      const request = this.#places.requestFor({ ...options, filter: this.#filter }, fields)
      const source = this.#only(group => !!this.#groups.get(group)?.count)
      const placesOf = (batch: Batch): Float64Array => this.#placesIn(originOf(batch), 0, batch.rowCount)
      const stride = Math.ceil(Math.sqrt(this.count / Math.max(this.#groups.size, 1)))
      return placesInOrder({ source, request, placesOf, stride }, offset, limit)
    }
    const found: number[][] = []
    let before = 0
    for (const [group, { count, places }] of this.#groups) {
      const [start, end] = [Math.max(offset - before, 0), Math.min(offset + limit - before, count)]
      if (start < end) found.push(places?.slice(start, end) ?? (await this.#findAgain(group, start, end, options)))
      before += count
    }
    return Float64Array.from(found.flat())
  }

  #numberOf(footer: Footer, rowGroup: number): number {
    return this.#places.fileOf(footer).firstRowGroup + rowGroup
  }

  #only(isWanted: (group: number) => boolean): Scannable {
    return this.#places.narrowed(({ file, plans }) =>
      plans.filter(plan => isWanted(this.#numberOf(file.footer, plan.rowGroup))),
    )
  }

  #origins(isWanted: (group: number) => boolean, options: Options): AsyncGenerator<SelectionOrigin> {
    return scan(this.#only(isWanted), this.#places.requestFor({ ...options, filter: this.#filter }), originOf)
  }

  #placesIn(origin: SelectionOrigin, start: number, end: number): Float64Array {
    const { firstPlace } = this.#places.fileOf(origin.footer)
    const slots = new Uint32Array(end - start).map((_, index) => start + index)
    return origin.rowNumbersAt(slots).map(row => firstPlace + row)
  }

  async #count(options: Options): Promise<void> {
    const { source } = this.#places
    const parts = await source.plan(this.#places.requestFor(options), options.signal ?? source.closed)
    const unknown = new Set<number>()
    for (const part of parts) {
      for (const plan of part.plans) {
        const [group, count] = [this.#numberOf(part.file.footer, plan.rowGroup), certainRowCount(part, plan)]
        this.#groups.set(group, { count: count ?? 0 })
        if (count === undefined) unknown.add(group)
      }
    }
    while (unknown.size > 0) {
      try {
        return await this.#test(unknown, options)
      } catch (error) {
        const { source: name, rowGroup } = error as ParquetError
        const footer = parts.find(({ file }) => file.source.name === name)?.file.footer
        const group = footer && rowGroup !== undefined ? this.#numberOf(footer, rowGroup) : -1
        if (!isDamage(error) || this.damage.length === MOST_DAMAGED_ROW_GROUPS || !unknown.delete(group)) throw error
        this.#groups.delete(group)
        this.damage.push(error as ParquetError)
      }
    }
  }

  async #test(unknown: Set<number>, options: Options): Promise<void> {
    for (const group of unknown) this.#groups.set(group, { count: 0, places: [] })
    let seen = 0
    for await (const origin of this.#origins(group => unknown.has(group), options)) {
      const group = this.#groups.get(this.#numberOf(origin.footer, origin.rowGroup)) as Group
      group.count += origin.rowCount
      seen += origin.rowCount
      group.places =
        seen > KEPT_PLACES ? undefined : group.places?.concat([...this.#placesIn(origin, 0, origin.rowCount)])
    }
  }

  async #findAgain(wanted: number, start: number, end: number, options: Options): Promise<number[]> {
    const found: number[][] = []
    let before = 0
    for await (const origin of this.#origins(group => group === wanted, options)) {
      const [from, to] = [Math.max(start - before, 0), Math.min(end - before, origin.rowCount)]
      if (from < to) found.push([...this.#placesIn(origin, from, to)])
      before += origin.rowCount
      if (before >= end) break
    }
    return found.flat()
  }
}
