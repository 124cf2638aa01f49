// The flags that describe an aggregate.
import type { AggregateOptions, AggregateValue } from '../../index.js'
import type { PeriodKey } from '../../table/truncate.js'
import { badValue, nameList, type Parsed, periodKey, UsageError } from './arguments.js'

export const GROUP_USAGE = `  --group-by a,b   The keys. ts:day gives the day of ts, as do :year, :month, :hour and :minute
  --time-zone ZONE The zone of those days, such as Europe/Berlin; UTC by default
  --values LIST    As in 'n=count(*),total=sum(price)', with count, countDistinct, sum, avg, min and max; count(*) by default`

export const GROUP_FLAGS = {
  'group-by': { type: 'string', multiple: true },
  'time-zone': { type: 'string' },
  values: { type: 'string', multiple: true },
} as const

const OPERATORS = ['count', 'countDistinct', 'sum', 'avg', 'min', 'max']

/** `ts:day` is named `day`, or as it is written if another key has that name too. */
function keysOf(texts: string[], timeZone: string | undefined): (string | PeriodKey)[] {
  const keys = texts.map(periodKey)
  const names = keys.map(key => (typeof key === 'string' ? key : key.by))
  return keys.map((key, index) => {
    if (typeof key === 'string') return key
    const isShared = names.indexOf(key.by) !== names.lastIndexOf(key.by)
    return { ...key, as: isShared ? texts[index] : key.by, timeZone }
  })
}

/** Without a name, it is called as it is written. */
function valueEntry(text: string): [string, AggregateValue] {
  const [, name, call, word = '', column] = /^\s*(?:([^=(]+?)\s*=\s*)?((\w+)\((.+)\))\s*$/s.exec(text) ?? []
  const operator = OPERATORS.find(known => known.toLowerCase() === word.toLowerCase())
  if (!operator)
    throw badValue('--values', `one of ${OPERATORS.join(', ')} with a column, as in total=sum(price),`, text)
  return [name ?? call, { [`$${operator}`]: column } as AggregateValue]
}

export function groupOptions(
  flags: Parsed<typeof GROUP_FLAGS>['values'],
): Pick<AggregateOptions, 'groupBy' | 'values'> {
  const groupBy = keysOf(nameList(flags['group-by']) ?? [], flags['time-zone'])
  if (flags['time-zone'] && !groupBy.some(key => typeof key === 'object'))
    throw new UsageError('--time-zone applies only to a key such as ts:day.')
  const entries = (nameList(flags.values) ?? ['count=count(*)']).map(valueEntry)
  const values = Object.fromEntries(entries)
  if (Object.keys(values).length < entries.length) throw new UsageError('Two of --values have the same name.')
  return { groupBy, values }
}
