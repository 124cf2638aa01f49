// What is known of the data as a whole.
import { showCount, showSize, showText } from '../../display/text.js'
import { toText } from '../../display/values.js'
import type { Dataset, FileMetadata } from '../../index.js'
import { sum } from '../../support/sum.js'
import type { Fact, Overview } from './protocol.js'
import type { Subject } from './subject.js'

const RACE_COLUMNS = 64
const RACE_CELLS = 8_000_000
const RACE_BYTES = 32_000_000

/** Judges the size of a row by the first row group that has any. */
function courseOf({ schema, rowGroups, numRows }: FileMetadata): Overview['course'] {
  const fields = schema.fields.slice(0, RACE_COLUMNS)
  const names = new Set(fields.map(field => field.name))
  const group = rowGroups.find(({ numRows }) => numRows > 0)
  const bytes = sum(group?.columns ?? [], chunk => (names.has(chunk.path[0]) ? chunk.uncompressedBytes : 0))
  const affordable = Math.min(RACE_CELLS / fields.length, (RACE_BYTES / bytes) * (group?.numRows ?? 1))
  return { columns: [...fields.keys()], limit: Math.min(Math.ceil(affordable), numRows) }
}

const fileFacts = ({ footerBytes, createdBy }: FileMetadata): Fact[] => [
  ['Footer', showSize(footerBytes)],
  ['Written by', createdBy && showText(createdBy)],
]

const tableFacts = ({ table }: Dataset): Fact[] => [
  ['Format', table && table.format[0].toUpperCase() + table.format.slice(1)],
  ['Version', table?.version?.toString()],
  ['Committed', table?.timestamp?.toISOString()],
]

export async function overviewOf({ input, browser, fields, fileNames }: Subject, name: string): Promise<Overview> {
  const files = browser.files.map(file => file.metadata)
  const rowCount = (await browser.search({})).count
  const byteLength = sum(files, file => file.byteLength)
  const rowGroupCount = sum(files, file => file.rowGroups.length)
  const isFile = 'metadata' in input
  return {
    name,
    fields,
    rowCount,
    byteLength,
    rowGroupCount,
    fileCount: fileNames?.length,
    lastRow: files.reduce((last, file) => Math.max(last, file.numRows - 1), 0),
    isEncrypted: browser.isEncrypted,
    facts: [
      ['Rows', showCount(rowCount)],
      ['Columns', showCount(fields.length)],
      ['Files', fileNames && showCount(fileNames.length)],
      ['Row groups', showCount(rowGroupCount)],
      ['Size', showSize(byteLength)],
      ...(isFile ? fileFacts(input.metadata) : tableFacts(input)),
    ],
    keyValues: Object.entries(isFile ? input.metadata.keyValue : {}).map(([key, value]) => [key, toText(value)]),
    course: isFile && rowCount > 0 ? courseOf(input.metadata) : undefined,
  }
}
