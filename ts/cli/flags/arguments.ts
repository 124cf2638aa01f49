// From the words of a command line to checked values.
import { type ParseArgsConfig, parseArgs } from 'node:util'
import type { ColumnSelector, SortColumn } from '../../index.js'
import { likelyFirst, nearest } from '../../support/suggest.js'
import { PERIODS, type PeriodKey } from '../../table/truncate.js'

/** The command line itself is wrong, whatever the file holds. */
export class UsageError extends Error {}

type Flags = NonNullable<ParseArgsConfig['options']>
export type Parsed<Options extends Flags> = ReturnType<typeof parseArgs<{ options: Options; allowPositionals: true }>>

/** What follows "There is no …". All the choices are listed, the likely ones first. */
export function choicesFor(name: string, choices: string[], lead: string): string {
  const best = name.length > 1 && nearest(name, choices)
  return `${best ? `Did you mean ${best}? ` : ''}${lead} ${likelyFirst(name, choices).join(', ')}.`
}

export function parseFlags<const Options extends Flags>(args: string[], options: Options): Parsed<Options> {
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== 'option' || Object.hasOwn(options, token.name)) continue
    const known = [...Object.keys(options), 'help'].map(name => `--${name}`)
    throw new UsageError(`There is no option ${token.rawName}. ${choicesFor(token.name, known, 'This command takes')}`)
  }
  try {
    return parseArgs({ args, options, allowPositionals: true })
  } catch (error) {
    throw new UsageError((error as Error).message.replaceAll('\n', ' '))
  }
}

export const badValue = (flag: string, expected: string, text: string): UsageError =>
  new UsageError(`Expected ${expected} for ${flag}, but received ${JSON.stringify(text)}.`)

export function wholeNumber(flag: string, text: string | undefined, least = 0): number | undefined {
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text)) && Number(text) >= least) return Number(text)
  throw badValue(flag, least > 0 ? `a whole number from ${least}` : 'a whole number', text)
}

/** `kB`, `MB` and `GB` count in thousands, as in the reports, and `KiB`, `MiB` and `GiB` in 1,024s. */
export function byteSize(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  const [, number, prefix = ' ', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmg])(i)?)?b?$/.exec(text.toLowerCase()) ?? []
  const bytes = Math.round(Number(number) * (binary ? 1024 : 1000) ** ' kmg'.indexOf(prefix))
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes
  throw badValue(flag, 'a size such as 128MB', text)
}

export function choice<const Choice extends string>(
  flag: string,
  text: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  if (text === undefined || choices.includes(text as Choice)) return text as Choice | undefined
  throw badValue(flag, `one of ${choices.join(', ')}`, text)
}

export const COLUMNS_USAGE = `  --columns a,b.c  Only these columns. Write \\, for a comma in a name, and #0 for a position`

const itemsOf = (list: string): string[] =>
  Array.from(`${list},`.matchAll(/((?:\\[\\,](?!$)|[^,])*),/g), match => match[1])
const unescapeItem = (item: string): string => item.replace(/\\([\\,#])/g, '$1')

/** Commas divide names, and a backslash makes a comma, a # or a backslash plain. */
export const nameList = (lists: string[] | undefined): string[] | undefined => lists?.flatMap(itemsOf).map(unescapeItem)

/** As `nameList`, and `#2` is a position. */
export function columnList(lists: string[] | undefined): ColumnSelector[] | undefined {
  return lists?.flatMap(itemsOf).map(item => (/^#\d+$/.test(item) ? Number(item.slice(1)) : unescapeItem(item)))
}

export function sortColumn(text: string): SortColumn {
  const [, column, direction, nulls] = /^(.*?)(:asc|:desc)?(:nulls-first)?$/s.exec(text) as string[]
  return { column, descending: direction === ':desc', nullsFirst: nulls !== undefined }
}

/** `ts:day` is the day of the column `ts`. */
export function periodKey(text: string): string | PeriodKey {
  const by = PERIODS.find(period => text.endsWith(`:${period}`))
  return by ? { column: text.slice(0, -by.length - 1), by } : text
}

export const ORDER_USAGE = '  --order-by a,b   Sort by these columns. Add :desc or :nulls-first to a name'
