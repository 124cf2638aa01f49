// The commands `head` and `tail`.
import type { ReadOptions, Table } from '../index.js'
import { printRows, ROW_FLAGS, rowsUsage } from './cat.js'
import { parseFlags, wholeNumber } from './flags/arguments.js'
import type { Input } from './input.js'

const DEFAULT_ROWS = 10
const FLAGS = { limit: { type: 'string', short: 'n' }, ...ROW_FLAGS } as const

type Take = (input: Input, options: ReadOptions & { limit: number }) => AsyncIterable<Table>

/** As in the shell's own `head`, -5 stands for -n 5. */
const spellOutCount = (args: string[]): string[] =>
  args.map((arg, at) =>
    /^-\d+$/.test(arg) && !/^(-n|--[a-z-]*)$/.test(args[at - 1] ?? '') ? `-n${arg.slice(1)}` : arg,
  )

const command = (name: string, rows: string, take: Take) => ({
  usage: rowsUsage(name, rows, `  -n, --limit N    How many rows; ${DEFAULT_ROWS} by default`),
  async run(args: string[]): Promise<void> {
    const parsed = parseFlags(spellOutCount(args), FLAGS)
    const limit = wholeNumber('-n', parsed.values.limit) ?? DEFAULT_ROWS
    await printRows(parsed, (input, options) => take(input, { ...options, limit }))
  },
})

export const head = command('head', 'the first rows', (input, options) => input.batches(options))

export const tail = command('tail', 'the last rows', async function* (input, options) {
  const { filter, orderBy, limit } = options
  if (filter && !orderBy) return yield* input.lastMatches(limit, { filter })
  const rowCount = await input.count({ filter })
  yield* input.batches({ ...options, offset: Math.max(rowCount - limit, 0) })
})
