import { linesOf } from '../display/lines.js'
import type { AggregateValue } from '../index.js'
import type { PeriodKey } from '../table/truncate.js'
import {
  badValue,
  choice,
  FILTER_USAGE,
  nameList,
  ORDER_USAGE,
  parseFlags,
  periodKey,
  QUERY_FLAGS,
  queryOptions,
  sortColumn,
  UsageError,
} from './flags/arguments.js'
import { decryptionOf, KEYS_FLAGS, KEYS_USAGE } from './flags/keys.js'
import { INPUT_USAGE, withInput } from './input.js'
import { FORMATS } from './print/formats.js'
import { print } from './print/output.js'

export const usage = `Usage: marquetry aggregate INPUT... [options]

Prints one row for each group of the rows of INPUT.
${INPUT_USAGE}

  --group-by a,b   The keys. ts:day gives the day of ts, as do :year, :month, :hour and :minute
  --time-zone ZONE The zone of those days, such as Europe/Berlin; UTC by default
  --values LIST    As in 'n=count(*),total=sum(price)', with count, countDistinct, sum, avg, min and max; count(*) by default
${FILTER_USAGE}
${ORDER_USAGE}
  --offset N       Pass over the first N groups
  --limit N        At most N groups
${KEYS_USAGE}
  --format NAME    table (the default), jsonl or csv`

const { columns: _, ...ROW_FLAGS } = QUERY_FLAGS

const FLAGS = {
  ...ROW_FLAGS,
  ...KEYS_FLAGS,
  'group-by': { type: 'string', multiple: true },
  'time-zone': { type: 'string' },
  values: { type: 'string', multiple: true },
  'order-by': { type: 'string', multiple: true },
  format: { type: 'string' },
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

export async function run(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  const formatName = choice('--format', flags.format, ['table', 'jsonl', 'csv']) ?? 'table'
  const { filter, offset, limit } = queryOptions(flags)
  const groupBy = keysOf(nameList(flags['group-by']) ?? [], flags['time-zone'])
  if (flags['time-zone'] && !groupBy.some(key => typeof key === 'object'))
    throw new UsageError('--time-zone applies only to a key such as ts:day.')
  const entries = (nameList(flags.values) ?? ['count=count(*)']).map(valueEntry)
  const values = Object.fromEntries(entries)
  if (Object.keys(values).length < entries.length) throw new UsageError('Two of --values have the same name.')
  const orderBy = nameList(flags['order-by'])?.map(sortColumn)
  await withInput(positionals, { filter, decryption: decryptionOf(flags.keys) }, async input => {
    const table = await input.aggregate({ groupBy, values, orderBy, offset, limit })
    const format = FORMATS[formatName](table.schema.fields, false)
    await print(format.header(table))
    await print(linesOf(table, format))
  })
}
