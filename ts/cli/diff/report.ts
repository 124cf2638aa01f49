// What `diff` found, as text and as JSON.
import { counted, quote, showCount, showText } from '../../display/text.js'
import { showValue, toJson } from '../../display/values.js'
import { sectionLines } from '../print/sections.js'
import { shortened } from '../print/terminal.js'
import type { ColumnChange } from './columns.js'
import type { Comparison, Difference } from './rows.js'

export interface Findings {
  differs: boolean
  changes: ColumnChange[]
  comparison: Comparison
  /** Among the shared columns. There are none where rows are paired by position. */
  keys: number[]
}

const VALUE_LENGTH = 50
const ROW_LENGTH = 100
/** What is shown of the start that two long values share. */
const LEAD_LENGTH = 15

const outcomeOf = ({ before, after }: Difference): string => (!before ? 'added' : !after ? 'removed' : 'changed')

/** Long values are shown from where they part. */
function showPair(texts: string[]): string {
  let common = 0
  while (common < texts[0].length && texts[0][common] === texts[1][common]) common++
  const isLong = texts.some(text => text.length > VALUE_LENGTH) && common > LEAD_LENGTH
  return texts
    .map(text => shortened(isLong ? `…${text.slice(common - LEAD_LENGTH).toWellFormed()}` : text, VALUE_LENGTH))
    .join(' → ')
}

function differenceRows({ comparison: { columns }, keys }: Findings, difference: Difference): string[][] {
  const { position, before, after, changed } = difference
  const side = before ? 0 : 1
  const row = (before ?? after) as unknown[]
  const named = (at: number): string =>
    `${showText(columns[at].name)} = ${showValue(row[at], columns[at].fields[side])}`
  const place = keys.length > 0 ? shortened(keys.map(named).join(', '), ROW_LENGTH) : `row ${position}`
  if (!before || !after) {
    const others = [...columns.keys()].filter(at => !keys.includes(at))
    return [[outcomeOf(difference), place, shortened(others.map(named).join(', '), ROW_LENGTH)]]
  }
  return changed.map((at, line) => {
    const { name, fields } = columns[at]
    // Where the types differ, quotes tell the text "1" from the number 1.
    const show = fields[0].type === fields[1].type ? showValue : toJson
    const change = `${showText(name)}: ${showPair([show(before[at], fields[0]), show(after[at], fields[1])])}`
    return line === 0 ? ['changed', place, change] : ['', '', change]
  })
}

const section = (title: string, items: string[][], toRight?: boolean[]): string[] =>
  sectionLines({ title, items, toRight, briefLines: items.length, cells: row => row }, true)

export function reportLines(findings: Findings): string[] {
  const { changes, comparison } = findings
  const { counts, columns, changesByColumn, first, repeatedKeys } = comparison
  const differing = counts.changed + counts.removed + counts.added
  const totals = Object.entries(counts).map(([outcome, count]) => `${showCount(count)} ${outcome}`)
  return [
    `Rows: ${totals.join(', ')}`,
    ...(repeatedKeys > 0
      ? [`Several rows share a key, for ${counted(repeatedKeys, 'key')}. Equal rows were paired first.`]
      : []),
    ...section(
      'Columns',
      changes.map(each => [
        each.change,
        showText(each.column),
        showText([each.old, each.new].filter(Boolean).join(' → ') || 'in another place'),
      ]),
    ),
    ...section(
      'Changed values',
      columns.flatMap(({ name }, at) =>
        changesByColumn[at] > 0 ? [[showText(name), showCount(changesByColumn[at])]] : [],
      ),
      [false, true],
    ),
    ...section(
      first.length < differing
        ? `The first ${showCount(first.length)} of ${counted(differing, 'difference')}`
        : 'Differences',
      first.flatMap(difference => differenceRows(findings, difference)),
    ),
  ]
}

/** Put together as text, since each value is spelt by its own field. */
export function reportJson({ differs, changes, comparison, keys }: Findings): string {
  const { counts, columns, changesByColumn, first, repeatedKeys } = comparison
  const objectOf = (row: unknown[], side: number, chosen: number[]): string =>
    `{${chosen.map(at => `${quote(columns[at].name)}:${toJson(row[at], columns[at].fields[side])}`)}}`
  const differences = first.map(difference => {
    const { position, before, after, changed } = difference
    const shown = before && after ? changed : [...columns.keys()]
    const members = [
      `"change":"${outcomeOf(difference)}"`,
      keys.length > 0 ? `"key":${objectOf((before ?? after) as unknown[], before ? 0 : 1, keys)}` : `"row":${position}`,
      before && `"old":${objectOf(before, 0, shown)}`,
      after && `"new":${objectOf(after, 1, shown)}`,
    ]
    return `{${members.filter(Boolean)}}`
  })
  const changedValues = Object.fromEntries(columns.map(({ name }, at) => [name, changesByColumn[at] || undefined]))
  const summary = toJson({ differs, columns: changes, rows: counts, changedValues, repeatedKeys })
  return `${summary.slice(0, -1)},"differences":[${differences}]}`
}
