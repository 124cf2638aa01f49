// The titled lists of a report, which are cut short unless all is asked for.
import { partsOf, typeName } from '../../display/fields.js'
import { showCount, showText } from '../../display/text.js'
import type { Field, Schema } from '../../index.js'
import { alignRows } from './terminal.js'

const BRIEF_SCHEMA_LINES = 40

export interface Section<Item> {
  title: string
  items: Item[]
  briefLines: number
  headings?: string[]
  toRight?: boolean[]
  cells(item: Item, index: number): string[]
}

export function sectionLines<Item>(section: Section<Item>, showsAll: boolean): string[] {
  const { title, items, briefLines, headings, toRight, cells } = section
  if (items.length === 0) return []
  const rows = (showsAll ? items : items.slice(0, briefLines)).map(cells)
  const lines = alignRows(headings ? [headings, ...rows] : rows, toRight)
  if (rows.length < items.length) lines.push(`… and ${showCount(items.length - rows.length)} more (--all lists them)`)
  return ['', title, ...lines.map(line => `  ${line}`)]
}

function schemaRows(field: Field, indent = ''): string[][] {
  const physicalType = 'physicalType' in field ? field.physicalType : ''
  return [
    [indent + showText(field.name), typeName(field), field.nullable ? 'optional' : 'required', physicalType],
    ...partsOf(field).flatMap(part => schemaRows(part, `${indent}  `)),
  ]
}

export const schemaSection = ({ fields }: Schema): Section<string[]> => ({
  title: 'Schema',
  items: fields.flatMap(field => schemaRows(field)),
  briefLines: BRIEF_SCHEMA_LINES,
  cells: row => row,
})
