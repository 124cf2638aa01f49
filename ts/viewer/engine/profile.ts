// The profile of a column, in words.
import {
  bytesToProfile,
  type ColumnProfile,
  profileColumn,
  type Target,
  targetsOf,
} from '../../display/profile/index.js'
import { showCount } from '../../display/text.js'
import { showValue } from '../../display/values.js'
import { conditionFor } from '../../display/where/index.js'
import { clip } from '../ui/text.js'
import type { Fact, Profile, Question, Task } from './protocol.js'
import { progressOf, type Subject } from './subject.js'

const LABEL_CHARACTERS = 120

function showShare(count: number, total: number): string {
  if (count === 0 || count === total) return count === 0 ? '0' : `${showCount(count)} (all)`
  const percent = (100 * count) / total
  return `${showCount(count)} (${percent < 0.1 ? 'under 0.1' : percent > 99.9 ? 'over 99.9' : percent.toFixed(1)}%)`
}

function factsOf(found: ColumnProfile, show: (value: unknown) => string): Fact[] {
  const { rows, values, nulls, nans, infinities, min, max, distinct, isDistinctApproximate, describes } = found
  const [least, most, different] =
    describes === 'lengths' ? ['Shortest', 'Longest', 'Distinct lengths'] : ['Min', 'Max', 'Distinct']
  return [
    ['Rows', showCount(rows)],
    ['Elements', values + nulls === rows ? undefined : showCount(values + nulls)],
    ['Nulls', showShare(nulls, values + nulls)],
    ['NaN', nans ? showCount(nans) : undefined],
    ['Infinite', infinities ? showCount(infinities) : undefined],
    [different, distinct === undefined ? undefined : (isDistinctApproximate ? 'about ' : '') + showCount(distinct)],
    [least, min === undefined ? undefined : show(min)],
    [most, max === undefined ? undefined : show(max)],
  ]
}

/** By position, since columns may share a name, and one named "a.b" may stand beside a member b of a. */
const targetOf = ({ fields }: Subject, { column, part }: Question<'profile'>): Target =>
  targetsOf({ fields }).filter(({ route }) => route[0] === fields[column])[part]

export async function profile(subject: Subject, question: Question<'profile'>, task: Task): Promise<Profile> {
  const target = targetOf(subject, question)
  const options = { filter: subject.filterOf(question.where), signal: task.signal, onProgress: progressOf(task) }
  const found = await profileColumn(subject.input, target, options)
  const { isRepeated, selector } = target
  const show = (value: unknown): string => clip(showValue(value, found.field), LABEL_CHARACTERS)
  const canFilter = found.describes === 'values' && !isRepeated && subject.hasOwnName(question.column)
  return {
    facts: factsOf(found, show),
    histogram: found.histogram?.map(({ from, to, count }) => ({ label: show(from), end: show(to), count })),
    commonest: found.commonest?.map(({ value, count }) => ({
      label: show(value),
      count,
      condition: canFilter ? conditionFor(selector, value, found.field) : undefined,
    })),
  }
}

export async function profileCost(subject: Subject, question: Question<'profile'>, task: Task): Promise<number> {
  const options = { filter: subject.filterOf(question.where), signal: task.signal }
  return subject.browser.isRemote ? bytesToProfile(subject.input, targetOf(subject, question), options) : 0
}
