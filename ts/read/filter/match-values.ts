// Tests that no set of keys can express run on the decoded values.
import type { DecodedRun } from '../../backend/contract.js'
import type { Test } from '../../plan/condition.js'
import { matchValueList } from '../../plan/lists/match.js'
import { matchEach } from '../../plan/match-each.js'
import { type BytesMatcher, matcherOf } from '../../plan/text-pattern.js'
import { lazy } from '../../support/lazy.js'
import type { ReadContext } from '../file/context.js'

const loadSearch = lazy(() => import('./search.js'))
const loadBox = lazy(() => import('../../plan/box-matcher.js'))

async function matcherFor(test: Test): Promise<BytesMatcher> {
  if (test.box) return (await loadBox()).boxMatcher(test, test.box)
  const matches = matcherOf(test.pattern as NonNullable<Test['pattern']>)
  return test.isNegated ? (bytes, start, end) => !matches(bytes, start, end) : matches
}

/** One bit for each slot. That of a null has no meaning. */
export async function matchValues(test: Test, run: DecodedRun, context: ReadContext): Promise<Uint8Array> {
  if (test.among) return matchValueList(test, test.among.table, run)
  if (test.pattern && 'part' in test.pattern) return (await loadSearch()).search(test, test.pattern, run, context)
  return matchEach(test, run, await matcherFor(test))
}
