// The flags that the commands which read rows have in common.
import { parseFilter } from '../../display/filter.js'
import type { Filter, ReadOptions } from '../../index.js'
import { choice, type Parsed, UsageError, wholeNumber } from './arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './keys.js'
import { TABLE_FLAGS, TABLE_USAGE, tableOptions } from './table-flags.js'

export const FILTER_USAGE = `  --where TEXT     Only the rows that match, as in "country = 'DE' and price > 100"
  --filter JSON    The same as a filter, as in '{"country":"DE","price":{"$gt":100}}'`

export const FILTER_FLAGS = {
  where: { type: 'string', multiple: true },
  filter: { type: 'string', multiple: true },
} as const

/** No condition looks like this. `null` is what a script gets for a filter that its JSON lacks. */
const isJson = (text: string): boolean => /^\s*([{[]|null\s*$)/.test(text)

function once(flag: string, texts: string[] | undefined): string | undefined {
  if (!texts || texts.length === 1) return texts?.[0]
  throw new UsageError(`Give ${flag} once. Join several with ${isJson(texts[0]) ? '$and or $or' : '"and" or "or"'}.`)
}

function jsonFilter(flag: string, text: string): Filter {
  const quoting = `Put it in single quotes, so that the shell leaves " and $ alone: ${flag} '{"price":{"$gt":100}}'`
  try {
    return parseFilter(text, quoting)
  } catch (error) {
    throw new UsageError((error as Error).message)
  }
}

/** A condition stays text until the columns are known. */
export function filterOrCondition(flag: string, texts: string[] | undefined): Filter | string | undefined {
  const text = once(flag, texts)
  return text !== undefined && isJson(text) ? jsonFilter(flag, text) : text
}

export function filterOptions({ where, filter }: Parsed<typeof FILTER_FLAGS>['values']): {
  filter?: Filter
  where?: string
} {
  if (where && filter) throw new UsageError('Give --where or --filter, but not both.')
  const given = where ? filterOrCondition('--where', where) : filterOrCondition('--filter', filter)
  return typeof given === 'string' ? { where: given } : { filter: given }
}

/** The filter has lines of its own, which stand higher up. */
export const SOURCE_USAGE = `${TABLE_USAGE}
${KEYS_USAGE}`

export const SOURCE_FLAGS = { ...FILTER_FLAGS, ...TABLE_FLAGS, ...KEYS_FLAGS } as const

export const sourceOptions = (flags: Parsed<typeof SOURCE_FLAGS>['values']) => ({
  ...filterOptions(flags),
  ...tableOptions(flags),
  decryption: decryptionOf(flags.keys),
})

export const RANGE_USAGE = `  --offset N       Pass over the first N rows that match
  --limit N        At most N rows`

export const RANGE_FLAGS = { offset: { type: 'string' }, limit: { type: 'string' } } as const

export const rangeOptions = (flags: Parsed<typeof RANGE_FLAGS>['values']): Pick<ReadOptions, 'offset' | 'limit'> => ({
  offset: wholeNumber('--offset', flags.offset),
  limit: wholeNumber('--limit', flags.limit),
})

export const TEXT_USAGE = `  --binary string  Read unmarked bytes as text
  --string bytes   Read text as bytes, for text that is not UTF-8`

export const TEXT_FLAGS = { binary: { type: 'string' }, string: { type: 'string' } } as const

export const textOptions = (flags: Parsed<typeof TEXT_FLAGS>['values']): Pick<ReadOptions, 'binary' | 'string'> => ({
  binary: choice('--binary', flags.binary, ['bytes', 'string']),
  string: choice('--string', flags.string, ['string', 'bytes']),
})
