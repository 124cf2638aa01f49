import { typeName } from '../display/fields.js'
import { type ColumnProfile, findTarget, profileColumn, type Target, targetsOf } from '../display/profile/index.js'
import { counted, showCount, showText } from '../display/text.js'
import { showValue, toJson } from '../display/values.js'
import type { ColumnSelector, Field, Schema } from '../index.js'
import { columnList, parseFlags, UsageError } from './flags/arguments.js'
import {
  FILTER_USAGE,
  SOURCE_FLAGS,
  SOURCE_USAGE,
  sourceOptions,
  TEXT_FLAGS,
  TEXT_USAGE,
  textOptions,
} from './flags/read-flags.js'
import { INPUT_USAGE, withInput } from './input.js'
import { print } from './print/output.js'
import { withProgress } from './print/progress.js'
import { alignRows, shortened } from './print/terminal.js'

export const usage = `Usage: marquetry stats INPUT... [options]

Reads each column of INPUT, and prints its nulls, distinct values, range, and histogram or commonest values.
${INPUT_USAGE}

  --columns a,b.c  Only these columns, each with its histogram or commonest values in full
${FILTER_USAGE}
${SOURCE_USAGE}
${TEXT_USAGE}
  --json           All of it as one JSON object, with no value shortened`

const FLAGS = {
  columns: { type: 'string', multiple: true },
  ...SOURCE_FLAGS,
  ...TEXT_FLAGS,
  json: { type: 'boolean' },
} as const

const VALUE_LENGTH = 30
const BRIEF_VALUES = 3
const BRIEF_VALUE_LENGTH = 12
const BAR_WIDTH = 30
const LEVELS = ' ▁▂▃▄▅▆▇█'

type Report = ColumnProfile & { type: string }

function fieldOf(schema: Schema, column: ColumnSelector): Field {
  if (typeof column !== 'number') return findTarget(schema, column).field
  const { fields } = schema
  if (column < fields.length) return fields[column]
  throw new UsageError(
    `There is no column #${column}. Positions count from 0, among ${counted(fields.length, 'column')}.`,
  )
}

/** With all that lies within them. */
function chosenTargets(schema: Schema, columns: ColumnSelector[] | undefined): Target[] {
  const all = targetsOf(schema)
  const chosen = columns?.map(column => fieldOf(schema, column))
  return chosen ? [...new Set(chosen.flatMap(field => all.filter(({ route }) => route.includes(field))))] : all
}

/** A count above 0 is always seen. */
function scaled(items: { count: number }[], most: number): number[] {
  const highest = Math.max(...items.map(({ count }) => count))
  return items.map(({ count }) => Math.ceil((count / highest) * most))
}

function spreadOf({ histogram, commonest = [], field, values }: Report): string {
  if (histogram)
    return scaled(histogram, LEVELS.length - 1)
      .map(level => LEVELS[level])
      .join('')
  if (commonest.length > BRIEF_VALUES && commonest[0].count === 1) return 'no value repeats'
  const percent = (count: number): string => (count < values / 100 ? '<1' : `${Math.floor((100 * count) / values)}`)
  return commonest
    .slice(0, BRIEF_VALUES)
    .map(({ value, count }) => `${shortened(showValue(value, field), BRIEF_VALUE_LENGTH)} ${percent(count)}%`)
    .join(', ')
}

function overviewCells(report: Report): string[] {
  const { column, type, describes, field, nulls, distinct, isDistinctApproximate, min, max } = report
  return [
    showText(column),
    describes === 'lengths' ? `${type} (lengths)` : type,
    showCount(nulls),
    distinct === undefined ? '' : `${isDistinctApproximate ? '~' : ''}${showCount(distinct)}`,
    ...[min, max].map(bound => (bound === undefined ? '' : shortened(showValue(bound, field), VALUE_LENGTH))),
    spreadOf(report),
  ]
}

function notesOn({ column, nans, infinities, isDistinctApproximate }: Report): string[] {
  return [
    nans && `${counted(nans, 'NaN')}, left out of min, max and the histogram`,
    infinities && `${counted(infinities, 'infinite value')}, left out of the histogram`,
    isDistinctApproximate && 'too many distinct values to hold in memory, so their number is an estimate',
  ].flatMap(note => (note ? `${showText(column)}: ${note}.` : []))
}

function detailLines({ column, field, describes, histogram, commonest = [] }: Report): string[] {
  const show = (value: unknown): string => shortened(showValue(value, field), 2 * VALUE_LENGTH)
  const labels =
    histogram?.map(bin => `${show(bin.from)} to under ${show(bin.to)}`) ?? commonest.map(({ value }) => show(value))
  const items = histogram ?? commonest
  const rows = scaled(items, BAR_WIDTH).map((width, at) => [
    `  ${labels[at]}`,
    showCount(items[at].count),
    '█'.repeat(width),
  ])
  const title = showText(column) + (describes === 'lengths' ? ' (lengths)' : '')
  return rows.length > 0 ? ['', title, ...alignRows(rows, [false, true])] : []
}

function reportLines(rows: number, reports: Report[], showsDetails: boolean): string[] {
  const headings = ['column', 'type', 'nulls', 'distinct', 'min', 'max', 'values']
  const notes = reports.flatMap(notesOn)
  return [
    counted(rows, 'row'),
    '',
    ...alignRows([headings, ...reports.map(overviewCells)], [false, false, true, true]),
    ...(notes.length > 0 ? ['', ...notes] : []),
    ...(showsDetails ? reports.flatMap(detailLines) : []),
  ]
}

function jsonOf({
  column,
  type,
  describes,
  field,
  rows: _,
  min,
  max,
  histogram,
  commonest,
  ...counts
}: Report): object {
  // Only its field tells how a value is spelt. A bigint keeps its digits.
  const spelt = (value: unknown): unknown => (typeof value === 'object' ? JSON.parse(toJson(value, field)) : value)
  return {
    ...{ column, type, describes, ...counts, min: spelt(min), max: spelt(max) },
    histogram: histogram?.map(({ from, to, count }) => ({ from: spelt(from), to: spelt(to), count })),
    commonest: commonest?.map(({ value, count }) => ({ value: spelt(value), count })),
  }
}

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  await withInput(positionals, { ...sourceOptions(flags), ...textOptions(flags) }, async (input, filter) => {
    const targets = chosenTargets(input.schema, columnList(flags.columns))
    const reports: Report[] = []
    await withProgress(async show => {
      for (const target of targets) {
        const profile = await profileColumn(input, target, {
          filter,
          onProgress: ({ rowsRead, totalRows }) =>
            show((reports.length + rowsRead / (totalRows || 1)) / targets.length, showText(target.name)),
        })
        reports.push({ ...profile, type: typeName(target.field) })
      }
    })
    const rows = reports[0]?.rows ?? (await input.count({ filter }))
    await print(
      flags.json ? [toJson({ rows, columns: reports.map(jsonOf) })] : reportLines(rows, reports, !!flags.columns),
    )
  })
}
