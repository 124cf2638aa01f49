// Rows by their places, for the viewer. A place is a row's number among the stored rows of all the files, in order.
import type { Footer } from '../../format/footer.js'
import { planRows, type RowGroupPlan } from '../../plan/plan.js'
import { describeFile, type FileMetadata } from '../../read/api/metadata.js'
import { collectTable, inFileOrder } from '../../read/api/results.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ReadOptions, ResolvedOptions } from '../../read/file/options.js'
import { emptyStats } from '../../read/file/stats.js'
import type { Part, Scannable, ScanRequest } from '../../read/scan/parts.js'
import { lastAtOrBelow } from '../../table/column.js'
import type { Table } from '../../table/table.js'
import { withPlan } from '../with-plan.js'
import { Matches, type Places } from './matches.js'

type Options = Omit<ReadOptions, 'limits'>

export interface BrowsedFile {
  name: string | undefined
  metadata: FileMetadata
  firstPlace: number
  /** Counted through all the files, as places are. */
  firstRowGroup: number
}

export class RowBrowser implements Places {
  readonly files: BrowsedFile[] = []
  readonly isRemote: boolean
  /** Whether any file is. */
  readonly isEncrypted: boolean
  readonly source: Scannable
  readonly #options: ResolvedOptions
  readonly #byFooter = new Map<Footer, BrowsedFile>()
  readonly #firstPlaces: number[]

  constructor(source: Scannable, options: ResolvedOptions, files: OpenFile[], names?: Map<Footer | undefined, string>) {
    this.source = source
    this.#options = options
    this.isRemote = files.some(file => file.source.costs.isRemote)
    this.isEncrypted = files.some(file => file.footer.isEncrypted)
    let [firstPlace, firstRowGroup] = [0, 0]
    for (const { footer, source: bytes } of files) {
      const metadata = describeFile(footer, bytes.byteLength)
      const file = { name: names?.get(footer) ?? bytes.name, metadata, firstPlace, firstRowGroup }
      this.files.push(file)
      this.#byFooter.set(footer, file)
      firstPlace += footer.rowCount
      firstRowGroup += footer.rowGroups.length
    }
    this.#firstPlaces = this.files.map(file => file.firstPlace)
  }

  /** The index of the file that holds a place. */
  fileAt(place: number): number {
    return lastAtOrBelow(this.#firstPlaces, place)
  }

  fileOf(footer: Footer): BrowsedFile {
    return this.#byFooter.get(footer) as BrowsedFile
  }

  requestFor(options: Options, fields: ScanRequest['fields'] = []): ScanRequest {
    return { fields, options: { ...this.#options, ...options }, stats: emptyStats(), isStreaming: true }
  }

  narrowed(plansOf: (part: Part) => RowGroupPlan[], change?: Partial<Part>): Scannable {
    return withPlan(this.source, async (request, signal) =>
      (await this.source.plan({ ...request, rows: undefined }, signal))
        .map(part => ({ ...part, ...change, plans: plansOf(part) }))
        .filter(part => part.plans.length > 0),
    )
  }

  /** Counts the rows that pass the filter, and can then tell where they are. */
  search(options: Options): Promise<Matches> {
    return Matches.find(this, options)
  }

  /** `places` ascend without repeats. */
  take(places: Float64Array, options: Options): Promise<Table> {
    const plansOf = ({ file: { footer } }: Part): RowGroupPlan[] => {
      const { firstPlace } = this.fileOf(footer)
      const own = places.filter(place => place >= firstPlace && place < firstPlace + footer.rowCount)
      return planRows(
        footer,
        own.map(place => place - firstPlace),
      )
    }
    const source = this.narrowed(plansOf, { filtering: undefined })
    return collectTable(source, { ...this.#options, ...options }, emptyStats(), (narrowed, request) =>
      inFileOrder(narrowed, { ...request, rows: places }),
    )
  }
}

/** Loads the footer of every file. `members` are those of a dataset, whose names the files take. */
export async function browse(
  source: Scannable,
  options: ResolvedOptions,
  members?: { name: string; file?: OpenFile }[],
): Promise<RowBrowser> {
  const request = { fields: [], options, stats: emptyStats(), isStreaming: true }
  const files = (await source.plan(request, options.signal ?? source.closed)).map(part => part.file)
  return new RowBrowser(
    source,
    options,
    files,
    members && new Map(members.map(({ file, name }) => [file?.footer, name])),
  )
}
