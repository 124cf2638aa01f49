import { showCount, showSize, showText } from '../display/text.js'
import { toJson } from '../display/values.js'
import type { ColumnSelector, Dataset, DatasetFile, Schema, TableInfo } from '../index.js'
import { sum } from '../support/sum.js'
import { type Section, schemaSection, sectionLines } from './print/sections.js'
import { alignRows } from './print/terminal.js'

const BRIEF_FILES = 10

interface DatasetDescription {
  table?: TableInfo
  numRows: number
  byteLength: number
  schema: Schema
  partitionKeys: string[]
  files: DatasetFile[]
  skippedFiles: string[]
}

export async function describeDataset(dataset: Dataset, columns?: ColumnSelector[]): Promise<DatasetDescription> {
  // Planning a read loads the footers that a summary file stood in for, and reports any that is damaged.
  // No column is read, so that one whose types clash stops nothing.
  await dataset.read({ columns: [], limit: 0 })
  // This loads the footers of those files whose rows a table's log does not count.
  if (dataset.table) await dataset.count()
  const chosen = columns && new Set((await dataset.read({ columns, limit: 0 })).columnNames)
  const { files, skippedFiles, schema, table } = dataset
  return {
    ...(table && { table }),
    numRows: sum(files, file => file.numRows ?? 0),
    byteLength: sum(files, file => file.byteLength ?? 0),
    schema: { fields: schema.fields.filter(field => chosen?.has(field.name) ?? true) },
    partitionKeys: schema.fields
      .map(field => field.name)
      .filter(name => Object.hasOwn(files[0]?.partition ?? {}, name)),
    files,
    skippedFiles,
  }
}

const fileSection = (files: DatasetFile[]): Section<DatasetFile> => ({
  title: 'Files',
  items: files,
  briefLines: BRIEF_FILES,
  headings: ['rows', 'size', 'path'],
  toRight: [true, true],
  cells: ({ numRows = 0, byteLength = 0, path }) => [showCount(numRows), showSize(byteLength), showText(path)],
})

const skippedSection = (paths: string[]): Section<string> => ({
  title: 'Skipped files of no bytes',
  items: paths,
  briefLines: BRIEF_FILES,
  headings: ['path'],
  toRight: [],
  cells: path => [showText(path)],
})

const tableRows = ({ format, version, timestamp, metadata }: TableInfo): string[][] => [
  ['Table', format],
  ['Version', `${version ?? 'none'}${timestamp ? `, of ${timestamp.toISOString()}` : ''}`],
  ['Metadata', showText(metadata)],
]

export function datasetLines(description: DatasetDescription, showsAll: boolean): string[] {
  const { table, numRows, byteLength, schema, partitionKeys, files, skippedFiles } = description
  const partitionCount = new Set(files.map(file => toJson(file.partition))).size
  const partitions = `${showCount(partitionCount)}, by ${partitionKeys.map(showText).join(', ')}`
  return [
    ...alignRows([
      ...(table ? tableRows(table) : []),
      ['Files', showCount(files.length)],
      ['Size', showSize(byteLength)],
      ['Rows', showCount(numRows)],
      ['Columns', showCount(schema.fields.length)],
      ...(partitionKeys.length > 0 ? [['Partitions', partitions]] : []),
    ]),
    ...sectionLines(schemaSection(schema), showsAll),
    ...sectionLines(fileSection(files), showsAll),
    ...(skippedFiles.length > 0 ? sectionLines(skippedSection(skippedFiles), showsAll) : []),
  ]
}
