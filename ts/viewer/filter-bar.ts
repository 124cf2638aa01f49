// The box that takes a filter, and what the filter would cost.
import { isNumeric } from '../display/fields.js'
import { parseFilter } from '../display/filter.js'
import { showBytesToRead } from '../display/plan.js'
import { quote, showCount } from '../display/text.js'
import type { Explanation, Field, Filter, ParquetFile } from '../index.js'
import { element, panel, quiet } from './dom.js'
import { messageOf } from './errors.js'

export interface Query {
  filter: Filter
  plan: Explanation
}

const QUOTING_ADVICE = 'Write names and text in double quotes, as in {"name": {"$gte": "A"}}.'

function exampleFor(fields: Field[]): string {
  const examples: [Field | undefined, string][] = [
    [fields.find(isNumeric), '{"$gt": 100}'],
    [fields.find(field => field.type === 'string'), '{"$startsWith": "A"}'],
  ]
  const members = examples.flatMap(([field, test]) => (field ? `${quote(field.name)}: ${test}` : []))
  return `{${members.join(', ') || `${quote(fields[0]?.name ?? 'name')}: {"$ne": null}`}}`
}

function planLines(plan: Explanation): HTMLElement[] {
  const groups = `${showCount(plan.rowGroupsSkipped)} of ${showCount(plan.rowGroups.length)} row groups`
  const pages = plan.pagesSkipped > 0 ? `, and ${showCount(plan.pagesSkipped)} pages of the rest` : ''
  return [
    element('p', {}, element('b', {}, `Reads ${showBytesToRead(plan)}.`), ' ', quiet(`Skips ${groups}${pages}.`)),
    ...plan.advice.map(line => element('p', { class: 'quiet' }, line)),
  ]
}

/** `apply` hears only of filters that fit the file, and of an emptied box. */
export function filterBar(file: ParquetFile, apply: (query?: Query) => void): HTMLElement {
  const placeholder = exampleFor(file.schema.fields)
  const input = element('input', { type: 'search', placeholder, 'aria-label': 'Filter as JSON', spellcheck: false })
  const form = element('form', {}, input, element('button', { class: 'primary' }, 'Apply'))
  const fault = element('p', { class: 'fault', id: 'filter-fault', 'aria-live': 'assertive' })
  const summary = element('div', { role: 'status' })
  input.setAttribute('aria-describedby', fault.id)
  let planning = new AbortController()

  async function submit(): Promise<void> {
    planning.abort()
    planning = new AbortController()
    const { signal } = planning
    fault.textContent = ''
    try {
      const filter = input.value.trim() ? parseFilter(input.value, QUOTING_ADVICE) : undefined
      const query = filter && { filter, plan: await file.explain({ filter, signal }) }
      if (signal.aborted) return
      summary.replaceChildren(...(query ? planLines(query.plan) : []))
      apply(query)
    } catch (error) {
      if (!signal.aborted) fault.textContent = messageOf(error)
    }
    input.ariaInvalid = String(fault.textContent !== '')
  }
  form.addEventListener('submit', event => {
    event.preventDefault()
    submit()
  })
  input.addEventListener('input', () => input.value === '' && submit())
  return panel('filter', 'Filter', [form], fault, summary)
}
