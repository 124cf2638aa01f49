// The columns, and what is known of the data as a whole.
import { partsOf, typeName } from '../../display/fields.js'
import { showText } from '../../display/text.js'
import type { Field } from '../../index.js'
import type { Overview } from '../engine/protocol.js'
import { disclosure, element, facts, longList, panel, quiet } from '../ui/dom.js'
import { withLines } from '../ui/text.js'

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

export function schemaTab({ fields, keyValues, facts: known }: Overview): HTMLElement {
  const entryNode = ([key, value]: [string, string]): HTMLElement =>
    disclosure(showText(key), () => element('pre', {}, withLines(value)))
  const tree = longList(fields, field => fieldNode(field, 0))
  return element(
    'div',
    { class: 'page' },
    panel('schema', 'Columns', element('p', { class: 'quiet' }, 'A column with ? may be null.'), tree),
    element(
      'div',
      {},
      panel('summary', 'About', facts(known)),
      keyValues.length > 0 ? panel('metadata', 'Metadata', longList(keyValues, entryNode)) : '',
    ),
  )
}
