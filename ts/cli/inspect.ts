import { partsOf, typeName } from '../display/fields.js'
import { sum } from '../display/sum.js'
import { showCount, showSize, showText } from '../display/text.js'
import { showValue } from '../display/values.js'
import type { Field, FileMetadata, RowGroupMetadata, Schema } from '../index.js'
import { COLUMNS_USAGE, columnList, onlyFile, parseFlags } from './arguments.js'
import { totalsOf } from './column-totals.js'
import { jsonByRowGroup } from './formats.js'
import { withInput } from './input.js'
import { print } from './output.js'
import { alignRows } from './terminal.js'

export const usage = `Usage: marquetry inspect FILE [options]

Describes FILE, or standard input if FILE is -, from its footer.

${COLUMNS_USAGE}
  --all            Do not shorten long lists
  --json           Everything, down to each column of each row group, as one JSON object`

const FLAGS = {
  columns: { type: 'string', multiple: true },
  all: { type: 'boolean' },
  json: { type: 'boolean' },
} as const

const BRIEF_LINES = { schema: 40, columns: 40, rowGroups: 10, keyValue: 10 }
const MAX_BOUND_LENGTH = 32
const MAX_METADATA_LENGTH = 80

interface Section<Item> {
  title: string
  items: Item[]
  briefLines: number
  headings?: string[]
  toRight?: boolean[]
  cells(item: Item, index: number): string[]
}

function sectionLines<Item>(section: Section<Item>, showsAll: boolean): string[] {
  const { title, items, briefLines, headings, toRight, cells } = section
  if (items.length === 0) return []
  const rows = (showsAll ? items : items.slice(0, briefLines)).map(cells)
  const lines = alignRows(headings ? [headings, ...rows] : rows, toRight)
  if (rows.length < items.length) lines.push(`… and ${showCount(items.length - rows.length)} more (--all lists them)`)
  return ['', title, ...lines.map(line => `  ${line}`)]
}

function showBriefly(value: unknown, maxLength: number): string {
  if (value === undefined) return '-'
  const text = showValue(value)
  const isCut = text.length > maxLength && (typeof value === 'string' || value instanceof Uint8Array)
  return isCut ? `${text.slice(0, maxLength - 1).replace(/\p{Surrogate}$/u, '')}…` : text
}

function schemaRows(field: Field, indent = ''): string[][] {
  const physicalType = 'physicalType' in field ? field.physicalType : ''
  return [
    [indent + showText(field.name), typeName(field), field.nullable ? 'optional' : 'required', physicalType],
    ...partsOf(field).flatMap(part => schemaRows(part, `${indent}  `)),
  ]
}

const schemaSection = ({ fields }: Schema): Section<string[]> => ({
  title: 'Schema',
  items: fields.flatMap(field => schemaRows(field)),
  briefLines: BRIEF_LINES.schema,
  cells: row => row,
})

const rowGroupSection = (rowGroups: RowGroupMetadata[]): Section<RowGroupMetadata> => ({
  title: 'Row groups',
  items: rowGroups,
  briefLines: BRIEF_LINES.rowGroups,
  headings: ['#', 'rows', 'size', 'uncompressed', 'sorted by'],
  toRight: [true, true, true, true],
  cells: ({ numRows, columns, sortedBy }, index) => [
    String(index),
    showCount(numRows),
    showSize(sum(columns, chunk => chunk.compressedBytes)),
    showSize(sum(columns, chunk => chunk.uncompressedBytes)),
    sortedBy.map(({ column, descending }) => showText(column) + (descending ? ' descending' : '')).join(', ') || '-',
  ],
})

const columnSection = (rowGroups: RowGroupMetadata[]): Section<unknown> => ({
  title: 'Columns',
  items: rowGroups[0]?.columns ?? [],
  briefLines: BRIEF_LINES.columns,
  headings: ['column', 'size', 'uncompressed', 'codec', 'encodings', 'nulls', 'min', 'max'],
  toRight: [false, true, true, false, false, true],
  cells(_, index) {
    const totals = totalsOf(rowGroups.flatMap(({ columns }) => columns[index] ?? []))
    return [
      showText(totals.path.join('.')),
      showSize(totals.compressedBytes),
      showSize(totals.uncompressedBytes),
      totals.codecs.join(','),
      totals.encodings.join(','),
      totals.nullCount === undefined ? '-' : showCount(totals.nullCount),
      showBriefly(totals.min, MAX_BOUND_LENGTH),
      showBriefly(totals.max, MAX_BOUND_LENGTH),
    ]
  },
})

const keyValueSection = (keyValue: FileMetadata['keyValue']): Section<[string, unknown]> => ({
  title: 'Metadata',
  items: Object.entries(keyValue),
  briefLines: BRIEF_LINES.keyValue,
  cells: entry => entry.map(part => showBriefly(part, MAX_METADATA_LENGTH)),
})

function reportLines(name: string, metadata: FileMetadata, showsAll: boolean): string[] {
  const { numRows, schema, byteLength, footerBytes, createdBy, rowGroups, keyValue } = metadata
  return [
    ...alignRows([
      ['File', name === '-' ? 'standard input' : showText(name)],
      ['Size', `${showSize(byteLength)} (footer ${showSize(footerBytes)})`],
      ['Rows', showCount(numRows)],
      ['Columns', showCount(schema.fields.length)],
      ['Row groups', showCount(rowGroups.length)],
      ['Written by', showBriefly(createdBy, MAX_METADATA_LENGTH)],
    ]),
    ...sectionLines(schemaSection(schema), showsAll),
    ...sectionLines(rowGroupSection(rowGroups), showsAll),
    ...sectionLines(columnSection(rowGroups), showsAll),
    ...sectionLines(keyValueSection(keyValue), showsAll),
  ]
}

/** Only the top-level columns that `fields` name, and all of each. */
function narrow(metadata: FileMetadata, fields: Field[]): FileMetadata {
  const names = new Set(fields.map(field => field.name))
  return {
    ...metadata,
    schema: { fields: metadata.schema.fields.filter(field => names.has(field.name)) },
    rowGroups: metadata.rowGroups.map(group => ({
      ...group,
      columns: group.columns.filter(chunk => names.has(chunk.path[0])),
    })),
  }
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const name = onlyFile(positionals)
  const columns = columnList(flags.columns)
  await withInput(name, {}, async file => {
    const chosen = columns && (await file.read({ columns, limit: 0 })).schema.fields
    const metadata = chosen ? narrow(file.metadata, chosen) : file.metadata
    await print(flags.json ? jsonByRowGroup(metadata) : reportLines(name, metadata, flags.all ?? false))
  })
}
