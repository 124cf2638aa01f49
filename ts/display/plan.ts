// The plan of a read, in words.
import type { Explanation, RowGroupExplanation } from '../index.js'
import { showSize } from './text.js'

export type Rule = NonNullable<RowGroupExplanation['skippedBy']>

export const RULE_NAMES: Record<Rule, string> = {
  statistics: 'statistics',
  bloomFilter: 'Bloom filter',
  dictionary: 'dictionary',
  pageIndex: 'page index',
  range: 'offset and limit',
  order: 'order',
  footer: 'footer',
}

export function showBytesToRead({ bytesToRead, fileBytes }: Pick<Explanation, 'bytesToRead' | 'fileBytes'>): string {
  if (bytesToRead === 0) return `none of ${showSize(fileBytes)}`
  const percent = (100 * bytesToRead) / fileBytes
  const share = percent < 0.1 ? 'under 0.1' : percent.toFixed(1)
  return `at most ${showSize(bytesToRead)} of ${showSize(fileBytes)} (${share}%)`
}
