import { RULE_NAMES, showBytesToRead } from '../display/plan.js'
import { sum } from '../display/sum.js'
import { escapeControls, showCount, showSize } from '../display/text.js'
import type { Explanation, RowGroupExplanation } from '../index.js'
import { onlyFile, parseFlags, QUERY_FLAGS, QUERY_USAGE, queryOptions } from './arguments.js'
import { jsonByRowGroup } from './formats.js'
import { withInput } from './input.js'
import { print } from './output.js'
import { alignRows } from './terminal.js'

export const usage = `Usage: marquetry explain FILE [options]

Shows what cat would skip with the same options, by which rule, and how much it would read.

${QUERY_USAGE}
  --json           The whole plan, with the byte ranges of every column`

const MAX_RUNS = 6

/** Ascending numbers, as in `0-3, 7, …`. */
function showRuns(numbers: number[]): string {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1)
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1)
  const runs = firsts.slice(0, MAX_RUNS).map((first, run) => (first === lasts[run] ? first : `${first}-${lasts[run]}`))
  return runs.join(', ') + (firsts.length > MAX_RUNS ? ', …' : '')
}

function outcomeLines(rowGroups: RowGroupExplanation[]): string[] {
  const outcomes = [
    [undefined, 'Read'],
    ...Object.entries(RULE_NAMES).map(([rule, name]) => [rule, `Skipped by ${name}`]),
  ]
  const rows = outcomes.flatMap(([rule, label = '']) => {
    const groups = rowGroups.filter(group => group.skippedBy === rule)
    const counts = [groups.length, sum(groups, group => group.numRows)].map(showCount)
    return groups.length > 0 ? [[label, ...counts, showRuns(groups.map(group => group.rowGroup))]] : []
  })
  return rows.length > 0 ? ['', ...alignRows([['', 'Row groups', 'Rows', 'Which'], ...rows], [false, true, true])] : []
}

function reportLines(plan: Explanation): string[] {
  const { rowGroups, pagesSkipped, indexBytes, advice } = plan
  const rowsToRead = sum(rowGroups, group => group.rowsToRead)
  return [
    ...alignRows([
      ['Bytes to read', showBytesToRead(plan)],
      ['Rows to read', `${showCount(rowsToRead)} of ${showCount(sum(rowGroups, group => group.numRows))}`],
      ...(pagesSkipped > 0 ? [['Pages skipped', `${showCount(pagesSkipped)} in the row groups that are read`]] : []),
      ...(indexBytes > 0 ? [['Indexes read', showSize(indexBytes)]] : []),
    ]),
    ...outcomeLines(rowGroups),
    ...(advice.length > 0 ? ['', 'Advice', ...advice.map(line => `  ${escapeControls(line)}`)] : []),
  ]
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { ...QUERY_FLAGS, json: { type: 'boolean' } })
  await withInput(onlyFile(positionals), queryOptions(flags), async file => {
    const plan = await file.explain()
    await print(flags.json ? jsonByRowGroup(plan) : reportLines(plan))
  })
}
