// What the footer says of the file as a whole.
import { partsOf, typeName } from '../display/fields.js'
import { showCount, showSize, showText } from '../display/text.js'
import { toText } from '../display/values.js'
import type { Field, FileMetadata, Schema } from '../index.js'
import { disclosure, element, facts, longList, panel, quiet } from './dom.js'

const OPEN_DEPTH = 2

function fieldNode(field: Field, depth: number): HTMLElement {
  const title = [field.nullable ? 'optional' : 'required', 'physicalType' in field ? field.physicalType : 'group']
  const label = element(
    'span',
    { class: 'field', title: title.join(' ') },
    element('span', {}, showText(field.name)),
    quiet(typeName(field) + (field.nullable ? '?' : '')),
  )
  const parts = partsOf(field)
  if (parts.length === 0) return label
  return disclosure(label, () => longList(parts, part => fieldNode(part, depth + 1)), depth < OPEN_DEPTH)
}

export function schemaPanel({ fields }: Schema): HTMLElement {
  const tree = longList(fields, field => fieldNode(field, 0))
  return panel('schema', 'Schema', [quiet('? may be null')], tree)
}

export function summaryPanel(name: string, metadata: FileMetadata): HTMLElement {
  const { numRows, schema, rowGroups, byteLength, footerBytes, createdBy, keyValue } = metadata
  const entries = Object.entries(keyValue)
  const entryNode = ([key, value]: [string, unknown]): HTMLElement =>
    disclosure(showText(key), () => element('pre', {}, toText(value)))
  return element(
    'section',
    { class: 'panel summary' },
    element('h1', {}, showText(name)),
    facts([
      ['Rows', showCount(numRows)],
      ['Columns', showCount(schema.fields.length)],
      ['Row groups', showCount(rowGroups.length)],
      ['Size', `${showSize(byteLength)}, footer ${showSize(footerBytes)}`],
      ['Written by', createdBy && showText(createdBy)],
    ]),
    entries.length > 0 ? disclosure(`Metadata (${showCount(entries.length)})`, () => longList(entries, entryNode)) : '',
  )
}
