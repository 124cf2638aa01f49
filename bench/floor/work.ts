// The bytes that a job cannot do without, as the text that floor.cpp reads.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Codec } from '../../ts/format/enums.js'
import { bodyOffset, isDataPage, type Page, pageEnd, readPageHeader } from '../../ts/format/page-header.js'
import type { FileMetadata } from '../../ts/index.js'
import type { Job } from '../jobs.js'

type Chunk = FileMetadata['rowGroups'][number]['columns'][number]

/** Whether a job needs the values of a column from `firstRow` up to `endRow`. */
type Need = (column: string, firstRow: number, endRow: number) => boolean

/** A range that stays in the processor's cache while its pages are decompressed. */
const RANGE_BYTES = 2 ** 18

const { readMetadata, readTable }: typeof import('../../ts/index.js') = await import(
  new URL('../../dist/node/index.js', import.meta.url).href
)

/** A lookup needs the pages that exact bounds could not rule out, and of other columns those that hold a match. */
async function needOf(path: string, { columns, equals }: Job): Promise<Need> {
  if (!equals) return column => columns?.includes(column) ?? true
  const tested = Float64Array.from((await readTable(path, { columns: [equals.column] })).column(equals.column), Number)
  return (column, firstRow, endRow) => {
    const values = tested.subarray(firstRow, endRow)
    if (column !== equals.column) return values.includes(equals.value)
    return values.some(value => value <= equals.value) && values.some(value => value >= equals.value)
  }
}

function neededPages(bytes: Uint8Array, chunk: Chunk, firstRow: number, needs: Need): Page[] {
  const pages: Page[] = []
  for (let offset = chunk.byteOffset, row = firstRow; offset < chunk.byteOffset + chunk.compressedBytes; ) {
    const page = readPageHeader(bytes, offset, offset) as Page
    const endRow = row + (isDataPage(page) ? page.levelCount : 0)
    if (!isDataPage(page) || needs(chunk.path[0], row, endRow)) pages.push(page)
    ;[offset, row] = [pageEnd(page), endRow]
  }
  return pages.some(isDataPage) ? pages : []
}

function describeRange(pages: Page[], { codec }: Chunk): string {
  const start = pages[0].byteOffset
  const compressed = pages
    .filter(page => page.isCompressed)
    .map(page => {
      const levelBytes = page.repetitionSize + page.definitionSize
      return `${bodyOffset(page) + levelBytes - start} ${page.storedSize - levelBytes} ${page.uncompressedSize - levelBytes}`
    })
  const byteLength = pageEnd(pages[pages.length - 1]) - start
  return [start, byteLength, Codec[codec as keyof typeof Codec], compressed.length, ...compressed].join(' ')
}

function rangesOf(pages: Page[], chunk: Chunk): string[] {
  const runs: Page[][] = []
  for (const page of pages) {
    const run = runs.at(-1)
    const follows = run && pageEnd(run[run.length - 1]) === page.byteOffset
    if (follows && pageEnd(page) - run[0].byteOffset <= RANGE_BYTES) run.push(page)
    else runs.push([page])
  }
  return runs.map(run => describeRange(run, chunk))
}

/** The ranges of each needed chunk. The footer goes with the first. */
async function tasksOf(path: string, job: Job): Promise<string[]> {
  const [bytes, metadata, needs] = [readFileSync(path), await readMetadata(path), await needOf(path, job)]
  const tasks: string[][] = []
  let firstRow = 0
  for (const { numRows, columns } of metadata.rowGroups) {
    for (const chunk of columns) {
      const ranges = rangesOf(neededPages(bytes, chunk, firstRow, needs), chunk)
      if (ranges.length > 0) tasks.push(ranges)
    }
    firstRow += numRows
  }
  tasks[0].unshift(`${bytes.length - metadata.footerBytes} ${metadata.footerBytes} ${Codec.UNCOMPRESSED} 0`)
  return tasks.map(ranges => [JSON.stringify(path), ranges.length, ...ranges].join('\n'))
}

function bytesIn(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength
  if (typeof value !== 'object' || value === null) return 0
  return Object.values(value).reduce((sum: number, part) => sum + bytesIn(part), 0)
}

/** Of our own result, in which repeated strings stay in their dictionaries. */
async function resultBytesOf(path: string, { columns, equals }: Job): Promise<number> {
  const table = await readTable(path, { columns, filter: equals && { [equals.column]: equals.value } })
  return bytesIn(table.columnNames.map(name => table.column(name).chunks))
}

export async function describeWork(path: string, job: Job): Promise<string> {
  const tasks: string[] = []
  let resultBytes = 0
  for (const file of job.isFolder ? readdirSync(path).map(name => join(path, name)) : [path]) {
    tasks.push(...(await tasksOf(file, job)))
    resultBytes += await resultBytesOf(file, job)
  }
  return [resultBytes, tasks.length, ...tasks].join('\n')
}
