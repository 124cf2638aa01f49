// Why a filter cannot skip, and what would let it.

import type { Footer } from '../format/footer.js'
import { trustOf } from '../format/trust.js'
import { quote } from '../support/errors.js'
import { mayMatch, summariseChunk } from './bounds.js'
import { type Condition, type Test, testsOf } from './condition.js'
import { bloomHashesOf } from './predicate.js'

/** Below this, the footer and the requests cost more than skipping saves. */
const SMALL_ROW_GROUP_ROWS = 10_000
const MANY_ROW_GROUPS = 50

function adviseOn(footer: Footer, test: Test, rowGroups: number[]): string[] {
  const name = quote(test.name)
  if (test.variant)
    return [`Statistics rule out only those members of ${name}, a Variant, that are shredded in every row.`]
  if (test.some) return [`No statistic rules out the elements of ${name}.`]
  if (test.field !== test.leaf.field) return [`No statistic tells whether ${name}, a ${test.field.type}, is null.`]
  const trust = trustOf(footer, test.leaf)
  const chunks = rowGroups.map(rowGroup => footer.chunk(rowGroup, test.leaf))
  const summaries = chunks.map(chunk => summariseChunk(chunk, trust))
  if (summaries.some(summary => !mayMatch(test, summary))) return []

  if (test.box) {
    if (test.isNegated) return [`No statistic tells that every geometry of ${name} meets a box.`]
    return summaries.some(summary => summary.box)
      ? [`The bounding box of ${name} meets the filter in every row group. Write nearby rows together.`]
      : [`The bounding boxes of ${name} are missing. Write the file again with statistics.`]
  }

  if (test.pattern) return [`No statistic tells which values of ${name} match a pattern. Only $startsWith can skip.`]
  const advice: string[] = []
  const hasBounds = chunks.some(({ meta }) => meta.statistics?.max ?? meta.statistics?.signedMax)
  if (test.matchesNull && summaries.every(summary => summary.mayHaveNulls)) {
    advice.push(`The filter keeps the nulls of ${name}, and every row group may have some.`)
  } else if (test.matchesNaN && summaries.every(summary => summary.mayHaveNaN)) {
    advice.push(
      `The filter keeps NaN in ${name}, and the statistics do not count it. A comparison such as $lt or $gt leaves NaN out.`,
    )
  } else if (summaries.every(summary => !summary.bounds)) {
    const why = hasBounds ? 'cannot be trusted, for their order, their form or their writer' : 'are missing'
    advice.push(`The bounds of ${name} ${why}. Write the file again with statistics.`)
  } else if (chunks.length > 1) {
    advice.push(`The bounds of ${name} overlap the filter in every row group. Sort the file by this column.`)
  }
  if (bloomHashesOf(test) && chunks.every(({ meta }) => meta.bloomFilterOffset === undefined)) {
    advice.push(`Add a Bloom filter on ${name} to skip the row groups that lack a value.`)
  }
  if (chunks.every(chunk => chunk.columnIndexOffset === undefined))
    advice.push(`Add a page index to skip pages of ${name} within a row group.`)
  return advice
}

export function adviseOnFilter(footer: Footer, condition: Condition): string[] {
  const rowGroups = footer.rowGroups.flatMap(({ rowCount }, rowGroup) => (rowCount > 0 ? [rowGroup] : []))
  if (rowGroups.length === 0) return []
  const advice = testsOf(condition).flatMap(test => adviseOn(footer, test, rowGroups))
  if (rowGroups.length === 1)
    advice.unshift('The file has one row group, so no other can be skipped. Smaller row groups would help.')
  if (advice.length === 0) advice.push('Every row group may pass one part of the filter or another.')
  return [...new Set(advice)]
}

export function adviseOnLayout({ rowGroups, rowCount }: Footer): string[] {
  const average = Math.round(rowCount / rowGroups.length)
  const isFragmented = rowGroups.length >= MANY_ROW_GROUPS && average < SMALL_ROW_GROUP_ROWS
  return isFragmented
    ? [
        `The ${rowGroups.length} row groups hold ${average} rows on average. Larger row groups would take fewer requests.`,
      ]
    : []
}
