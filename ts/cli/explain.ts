import { RULE_NAMES, showBytesToRead } from '../display/plan.js'
import { escapeControls, showCount, showSize } from '../display/text.js'
import type { DatasetExplanation, Explanation, FileExplanation, RowGroupExplanation } from '../index.js'
import { sum } from '../support/sum.js'
import {
  COLUMNS_USAGE,
  columnList,
  nameList,
  ORDER_USAGE,
  parseFlags,
  sortColumn,
  UsageError,
} from './flags/arguments.js'
import { GROUP_FLAGS, GROUP_USAGE, groupOptions } from './flags/group-flags.js'
import {
  FILTER_USAGE,
  RANGE_FLAGS,
  RANGE_USAGE,
  rangeOptions,
  SOURCE_FLAGS,
  SOURCE_USAGE,
  sourceOptions,
} from './flags/read-flags.js'
import { filterFor, INPUT_USAGE, withInput } from './input.js'
import { jsonByItem } from './print/formats.js'
import { print } from './print/output.js'
import { alignRows } from './print/terminal.js'

export const usage = `Usage: marquetry explain INPUT... [options]

Shows what cat would skip with the same options, by which rule, and how much it would read.
With --group-by or --values, it shows the same for aggregate.
${INPUT_USAGE}

${COLUMNS_USAGE}
${FILTER_USAGE}
${RANGE_USAGE}
${ORDER_USAGE}
${GROUP_USAGE}
${SOURCE_USAGE}
  --json           The whole plan, with the byte ranges of every column`

const FLAGS = {
  columns: { type: 'string', multiple: true },
  ...SOURCE_FLAGS,
  ...RANGE_FLAGS,
  ...GROUP_FLAGS,
  'order-by': { type: 'string', multiple: true },
  json: { type: 'boolean' },
} as const

const MAX_RUNS = 6
const MAX_NAMES = 8

/** Ascending numbers, as in `0-3, 7, …`. */
function showRuns(numbers: number[]): string {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1)
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1)
  const runs = firsts.slice(0, MAX_RUNS).map((first, run) => (first === lasts[run] ? first : `${first}-${lasts[run]}`))
  return runs.join(', ') + (firsts.length > MAX_RUNS ? ', …' : '')
}

const OUTCOMES: [rule: string | undefined, label: string][] = [
  [undefined, 'Read'],
  ['partition', 'Skipped by partition'],
  ...Object.entries(RULE_NAMES).map(([rule, name]): [string, string] => [
    rule,
    rule === 'footer' ? 'Answered by the footer' : `Skipped by ${name}`,
  ]),
]

/** The numbers of row groups mean something only within one file. */
function rowGroupLines(rowGroups: RowGroupExplanation[], showsWhich: boolean): string[] {
  const rows = OUTCOMES.flatMap(([rule, label]) => {
    const groups = rowGroups.filter(group => group.skippedBy === rule)
    const counts = [groups.length, sum(groups, group => group.numRows)].map(showCount)
    return groups.length > 0 ? [[label, ...counts, showRuns(groups.map(group => group.rowGroup))]] : []
  })
  const table = [['', 'Row groups', 'Rows', 'Which'], ...rows].map(cells => (showsWhich ? cells : cells.slice(0, -1)))
  return rows.length > 0 ? ['', ...alignRows(table, [false, true, true])] : []
}

/** Only a read of the first rows in an order treats its columns differently. */
function columnRows(rowGroups: RowGroupExplanation[]): string[][] {
  const columns = rowGroups.flatMap(group => group.columns)
  return Object.entries({ all: 'Read for all rows', winners: 'Read for the first rows' }).flatMap(([kind, label]) => {
    const names = [...new Set(columns.filter(({ readFor }) => readFor === kind).map(({ path }) => path.join('.')))]
    const more = names.length > MAX_NAMES ? ` and ${showCount(names.length - MAX_NAMES)} more` : ''
    return names.length > 0 ? [[label, escapeControls(names.slice(0, MAX_NAMES).join(', ')) + more]] : []
  })
}

function outcomeOf({ skippedBy, plan }: FileExplanation): string | undefined {
  if (plan?.rowGroupsToRead !== 0) return OUTCOMES.find(([rule]) => rule === skippedBy)?.[1]
  const isAnswered = plan.rowGroups.some(group => group.skippedBy === 'footer')
  return isAnswered ? 'Answered by the footer' : 'Skipped with all their row groups'
}

function fileLines(files: FileExplanation[]): string[] {
  const labels = files.map(outcomeOf)
  const rows = [...new Set(labels)]
    .sort()
    .map(label => [`${label}`, showCount(labels.filter(each => each === label).length)])
  return ['', ...alignRows([['', 'Files'], ...rows], [false, true])]
}

function reportLines(plan: Explanation | DatasetExplanation): string[] {
  const { pagesSkipped, indexBytes, advice } = plan
  const isDataset = 'files' in plan
  const rowGroups = isDataset ? plan.files.flatMap(file => file.plan?.rowGroups ?? []) : plan.rowGroups
  const rowsToRead = showCount(sum(rowGroups, group => group.rowsToRead))
  const outOf = `of ${showCount(sum(rowGroups, group => group.numRows))}`
  return [
    ...alignRows([
      ...(isDataset ? [['Files to read', `${showCount(plan.filesToRead)} of ${showCount(plan.files.length)}`]] : []),
      ['Bytes to read', showBytesToRead(plan)],
      ['Rows to read', isDataset ? rowsToRead : `${rowsToRead} ${outOf}`],
      ...columnRows(rowGroups),
      ...(pagesSkipped > 0 ? [['Pages skipped', `${showCount(pagesSkipped)} in the row groups that are read`]] : []),
      ...(indexBytes > 0 ? [['Indexes read', showSize(indexBytes)]] : []),
    ]),
    ...(isDataset ? fileLines(plan.files) : []),
    ...rowGroupLines(rowGroups, !isDataset),
    ...(advice.length > 0
      ? ['', 'Advice', ...advice.map(line => `  ${escapeControls(line.replace('compact()', 'marquetry compact'))}`)]
      : []),
  ]
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const { filter, where, ...source } = sourceOptions(flags)
  const [columns, range] = [columnList(flags.columns), rangeOptions(flags)]
  const groups = flags['group-by'] || flags.values || flags['time-zone'] ? groupOptions(flags) : undefined
  if (groups && columns) throw new UsageError('--columns does not go with --group-by or --values.')
  const orderBy = nameList(flags['order-by'])?.map(sortColumn)
  // A dataset that is opened with the filter would not know of the files that it skips.
  await withInput(positionals, { columns, ...source }, async input => {
    const plan = await input.explain({ filter: filterFor(input, { filter, where }), orderBy, ...range, ...groups })
    if (!flags.json) return print(reportLines(plan))
    return print('files' in plan ? jsonByItem(plan, 'files') : jsonByItem(plan, 'rowGroups'))
  })
}
