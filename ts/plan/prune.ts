// Rules out row groups, then pages, from the cheapest evidence to the dearest. Reads and `explain()` share it.
import { Encoding } from '../format/enums.js'
import type { Chunk, Footer } from '../format/footer.js'
import { type ColumnIndex, countDataPages, type PageMap } from '../format/page-index.js'
import type { Leaf } from '../format/schema.js'
import { type Trust, trustOf } from '../format/trust.js'
import type { Costs } from '../io/source.js'
import { settleAll } from '../support/promises.js'
import { mayMatch, mayMatchUnordered, type Summary, summariseChunk, summarisePage } from './bounds.js'
import {
  ALWAYS,
  type Condition,
  isByKeys,
  isNever,
  NEVER,
  not,
  substitute,
  substituteAll,
  type Test,
  without,
} from './condition.js'
import {
  complement,
  has,
  intersect,
  intersectAll,
  type KeySet,
  keysBetween,
  NO_KEYS,
  overlaps,
  uniteAll,
} from './key-set.js'
import { withKeyLists } from './lists/key-list.js'
import { bloomHashesOf } from './predicate.js'
import { variantMayPass } from './variant-bounds.js'

export type SkipRule = 'statistics' | 'bloomFilter' | 'dictionary' | 'pageIndex'

/** What the planner may look up about a row group. Whatever is absent or damaged rules nothing out. */
export interface Evidence {
  costs: Costs
  chunk(leaf: Leaf): Chunk
  bloomMayHold(chunk: Chunk, hashes: bigint[]): Promise<boolean>
  dictionaryMayMatch(chunk: Chunk, test: Test): Promise<boolean>
  pageIndex(chunk: Chunk): Promise<{ pages: PageMap; bounds: ColumnIndex } | undefined>
}

export interface Verdict {
  skippedBy?: SkipRule
  /** Without the tests that no row of the group can pass, or that every row does. */
  condition: Condition
  /** The start and the end of each run of rows that may pass. */
  rows: number[]
}

const EVERY_ROW = complement(NO_KEYS)

/** An offset index this small lists one page. */
const ONE_PAGE_INDEX_BYTES = 14

/** The tests that are worth a look at Bloom filters, dictionaries and page indexes each. */
function separateTestsOf(condition: Condition): Test[] {
  if (condition.kind === 'test') return [condition]
  return condition.list ? [] : condition.parts.flatMap(separateTestsOf)
}

/** Only the pages of the dictionary's own encoding, by the footer's counts or by the encodings of an old writer. */
function isAllInDictionary(chunk: Chunk): boolean {
  const counts = countDataPages(chunk)
  if (counts) return counts.withDictionary === counts.all
  const { encodings = [] } = chunk.meta
  const levelEncodings: number[] = [Encoding.RLE, Encoding.BIT_PACKED]
  const valueEncodings = encodings.filter(encoding => !levelEncodings.includes(encoding))
  return valueEncodings.length === 1 && valueEncodings[0] === Encoding.PLAIN_DICTIONARY
}

/** Alone, a dictionary is one more round trip, so it must stand to save well more than its own size. */
function dictionaryMayPay(chunk: Chunk, test: Test, { bounds }: Summary, costs: Costs): boolean {
  const dictionaryBytes = chunk.meta.dataPageOffset - chunk.byteOffset
  const dataBytes = chunk.byteLength - dictionaryBytes
  const holdsBound = bounds && (has(test.keys, bounds.min) || (bounds.max !== undefined && has(test.keys, bounds.max)))
  const saving = costs.isRemote ? dataBytes / 4 - costs.mergeGap : dataBytes
  return dictionaryBytes > 0 && saving >= dictionaryBytes && !holdsBound && isAllInDictionary(chunk)
}

function pageIndexMayPay(chunk: Chunk, test: Test, { bounds, mayHaveNulls }: Summary): boolean {
  const isOnePage = countDataPages(chunk)?.all === 1 || (chunk.offsetIndexLength ?? 0) <= ONE_PAGE_INDEX_BYTES
  const allValuesPass = bounds && !test.among && !overlaps(complement(test.keys), bounds.min, bounds.max)
  return !isOnePage && !(allValuesPass && (test.matchesNull || !mayHaveNulls))
}

export class Pruner {
  readonly #footer: Footer
  readonly #condition: Condition
  readonly #survivors = new Map<number, Condition>()
  readonly #trusts = new Map<Leaf, Trust>()
  readonly #hashes = new Map<Test, bigint[] | undefined>()

  constructor(footer: Footer, condition: Condition) {
    this.#footer = footer
    this.#condition = withKeyLists(condition)
  }

  /** Needs nothing but the footer. */
  byStatistics(rowGroup: number): Condition {
    const known = this.#survivors.get(rowGroup)
    if (known) return known
    const summaries = new Map<Leaf, Summary>()
    const chunkOf = (leaf: Leaf): Chunk => this.#footer.chunk(rowGroup, leaf)
    const summaryOf = (leaf: Leaf): Summary => {
      if (!summaries.has(leaf)) summaries.set(leaf, this.#summary(chunkOf(leaf)))
      return summaries.get(leaf) as Summary
    }
    const mayPass = (part: Condition): boolean => {
      // Statistics hardly ever show that every row is in a list.
      if (part.kind !== 'test')
        return part.kind === 'any' ? part.parts.some(mayPass) : !!part.list || part.parts.every(mayPass)
      if (part.variant) return variantMayPass(part, { chunkOf, summaryOf })
      if (part.some && isNever(part.some) && !part.isNegated && !part.matchesNull) return false
      return mayMatch(part, summaryOf(part.leaf))
    }
    const unlessRuledOut = (part: Condition): Condition => (mayPass(part) ? part : NEVER)
    const condition = substituteAll(this.#condition, unlessRuledOut, unlessRuledOut)
    if (!isNever(condition)) this.#survivors.set(rowGroup, condition)
    return condition
  }

  async prune(rowGroup: number, evidence: Evidence): Promise<Verdict> {
    let condition = this.byStatistics(rowGroup)
    if (isNever(condition)) return { skippedBy: 'statistics', condition, rows: [] }

    const subjects = new Map<Test, { chunk: Chunk; summary: Summary }>()
    for (const test of separateTestsOf(condition)) {
      if (test.field !== test.leaf.field || test.field.type === 'null' || !(isByKeys(test) || test.among)) continue
      const chunk = evidence.chunk(test.leaf)
      subjects.set(test, { chunk, summary: this.#summary(chunk) })
    }
    const forEachTest = <T>(
      ask: (test: Test, chunk: Chunk, summary: Summary) => Promise<T> | undefined,
    ): Promise<[Test, T | undefined][]> =>
      settleAll(
        separateTestsOf(condition).map(async (test): Promise<[Test, T | undefined]> => {
          const subject = subjects.get(test)
          return [test, await (subject && ask(test, subject.chunk, subject.summary))]
        }),
      )

    for (const rule of ['bloomFilter', 'dictionary'] as const) {
      const answers = await forEachTest((test, chunk, summary) => this.#mayHold(rule, test, chunk, summary, evidence))
      condition = without(condition, new Set(answers.flatMap(([test, answer]) => (answer === false ? [test] : []))))
      if (isNever(condition)) return { skippedBy: rule, condition, rows: [] }
    }

    const rowsOfTest = new Map(
      await forEachTest((test, chunk, summary) => this.#pagesThatMayMatch(test, chunk, summary, evidence)),
    )
    const rowsOf = (part: Condition): KeySet =>
      part.kind === 'test' || part.list
        ? (rowsOfTest.get(part as Test) ?? EVERY_ROW)
        : (part.kind === 'all' ? intersectAll : uniteAll)(part.parts.map(rowsOf))
    const rows = intersect(rowsOf(condition), keysBetween(0, this.#footer.rowGroups[rowGroup].rowCount))
      .cuts as number[]
    if (rows.length === 0) return { skippedBy: 'pageIndex', condition, rows }
    // A test that no row can fail need not be run, and its column need not be read.
    const isCertain = (test: Test): boolean => {
      const subject = subjects.get(test)
      return !!subject && !test.undecidable && !mayMatch(not(test) as Test, subject.summary)
    }
    return { condition: substitute(condition, test => (isCertain(test) ? ALWAYS : test)), rows }
  }

  #summary(chunk: Chunk): Summary {
    return summariseChunk(chunk, this.#trust(chunk.leaf))
  }

  #trust(leaf: Leaf): Trust {
    const trust = this.#trusts.get(leaf) ?? trustOf(this.#footer, leaf)
    this.#trusts.set(leaf, trust)
    return trust
  }

  #mayHold(
    rule: SkipRule,
    test: Test,
    chunk: Chunk,
    summary: Summary,
    evidence: Evidence,
  ): Promise<boolean> | undefined {
    if (test.among || (test.matchesNull && summary.mayHaveNulls)) return undefined
    if (rule === 'dictionary')
      return dictionaryMayPay(chunk, test, summary, evidence.costs)
        ? evidence.dictionaryMayMatch(chunk, test)
        : undefined
    if (chunk.meta.bloomFilterOffset === undefined || mayMatchUnordered(test, summary)) return undefined
    if (!this.#hashes.has(test)) this.#hashes.set(test, bloomHashesOf(test))
    const hashes = this.#hashes.get(test)
    return hashes && evidence.bloomMayHold(chunk, hashes)
  }

  async #pagesThatMayMatch(
    test: Test,
    chunk: Chunk,
    summary: Summary,
    evidence: Evidence,
  ): Promise<KeySet | undefined> {
    const trust = this.#trust(chunk.leaf)
    const index =
      (trust.bounds || trust.nullCounts) && pageIndexMayPay(chunk, test, summary) && (await evidence.pageIndex(chunk))
    if (!index) return undefined
    const { firstRows } = index.pages
    const cuts: number[] = []
    for (let page = 0; page < firstRows.length - 1; page++) {
      const [start, end] = [firstRows[page], firstRows[page + 1]]
      if (start === end || !mayMatch(test, summarisePage(chunk, trust, index.bounds, page, end - start))) continue
      if (cuts.at(-1) === start) cuts[cuts.length - 1] = end
      else cuts.push(start, end)
    }
    return { startsInside: false, cuts }
  }
}
