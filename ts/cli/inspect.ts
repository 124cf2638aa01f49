import { showCount, showSize, showText } from '../display/text.js'
import { showValue } from '../display/values.js'
import { type Field, type FileMetadata, ParquetFile, type RowGroupMetadata } from '../index.js'
import { sum } from '../support/sum.js'
import { totalsOf } from './column-totals.js'
import { COLUMNS_USAGE, columnList, parseFlags } from './flags/arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './flags/keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from './flags/table-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { datasetLines, describeDataset } from './inspect-dataset.js'
import { jsonByItem } from './print/formats.js'
import { print } from './print/output.js'
import { type Section, schemaSection, sectionLines } from './print/sections.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry inspect INPUT... [options]

Describes INPUT from its footers.
${INPUT_USAGE}

${COLUMNS_USAGE}
${TABLE_USAGE}
${KEYS_USAGE}
  --all            Do not shorten long lists
  --json           Everything, down to each column of each row group, as one JSON object`

const FLAGS = {
  ...TABLE_FLAGS,
  ...KEYS_FLAGS,
  columns: { type: 'string', multiple: true },
  all: { type: 'boolean' },
  json: { type: 'boolean' },
} as const

const BRIEF_LINES = { columns: 40, rowGroups: 10, keyValue: 10 }
const MAX_BOUND_LENGTH = 32
const MAX_METADATA_LENGTH = 80

function showBriefly(value: unknown, maxLength: number): string {
  if (value === undefined) return '-'
  const text = showValue(value)
  const isCut = text.length > maxLength && (typeof value === 'string' || value instanceof Uint8Array)
  return isCut ? `${text.slice(0, maxLength - 1).replace(/\p{Surrogate}$/u, '')}…` : text
}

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
  const columns = columnList(flags.columns)
  await withInput(positionals, { ...tableOptions(flags), decryption: decryptionOf(flags.keys) }, async input => {
    if (!(input instanceof ParquetFile)) {
      const description = await describeDataset(input, columns)
      return print(flags.json ? jsonByItem(description, 'files') : datasetLines(description, flags.all ?? false))
    }
    const chosen = columns && (await input.read({ columns, limit: 0 })).schema.fields
    const metadata = chosen ? narrow(input.metadata, chosen) : input.metadata
    await print(
      flags.json ? jsonByItem(metadata, 'rowGroups') : reportLines(positionals[0], metadata, flags.all ?? false),
    )
  })
}
