// The open file, folder or table that an engine answers for.
import { parseCondition } from '../../display/where/index.js'
import type { Dataset, Field, Filter, ParquetError, ParquetFile, Progress, SortColumn } from '../../index.js'
import type { RowBrowser } from '../../query/browse/browser.js'
import { messageOf } from './failure.js'
import type { Query, Task } from './protocol.js'

export type Input = ParquetFile | Dataset

export const progressOf =
  (task: Task) =>
  ({ rowsRead, totalRows }: Progress): void =>
    task.onProgress?.(rowsRead / Math.max(totalRows, 1))

/** Without the folder that they all share. */
function shortNames(paths: string[]): string[] {
  let folder = paths[0]?.replace(/[^/\\]*$/, '') ?? ''
  for (const path of paths) while (!path.startsWith(folder)) folder = folder.slice(0, -1).replace(/[^/\\]*$/, '')
  return paths.map(path => path.slice(folder.length))
}

export class Subject {
  readonly input: Input
  readonly browser: RowBrowser
  readonly fields: Field[]
  /** Of a folder or a table. */
  readonly fileNames: string[] | undefined

  constructor(input: Input, browser: RowBrowser) {
    this.input = input
    this.browser = browser
    this.fields = input.schema.fields
    this.fileNames = 'metadata' in input ? undefined : shortNames(browser.files.map(file => file.name ?? ''))
  }

  filterOf(where: string): Filter | undefined {
    return where.trim() ? parseCondition(where, this.input.schema) : undefined
  }

  /** The most bytes that reading these columns of the matches would fetch over the network. */
  async bytesToFetch(where: string, given: number[], { signal }: Task): Promise<number> {
    const [filter, columns] = [this.filterOf(where), [...new Set(given)]]
    return this.browser.isRemote ? (await this.input.explain({ filter, columns, signal })).bytesToRead : 0
  }

  /** A filter cannot name a column that shares its name. */
  hasOwnName(column: number): boolean {
    return this.fields.every(({ name }, other) => other === column || name !== this.fields[column].name)
  }

  describeDamage(error: ParquetError): string {
    const file = this.fileNames?.[this.browser.files.findIndex(({ name }) => name === error.source)]
    return `Row group ${error.rowGroup}${file ? ` of ${file}` : ''}: ${messageOf(error)}`
  }

  orderOf({ sort }: Query): SortColumn[] | undefined {
    return sort && [{ column: this.fields[sort.column].name, descending: sort.descending }]
  }
}
