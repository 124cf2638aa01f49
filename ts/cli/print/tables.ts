// The rows of `cat` and `aggregate`, on standard output.
import { linesOf } from '../../display/lines.js'
import type { ReadOptions, Table } from '../../index.js'
import { describeFailure } from './failure.js'
import { tableFormat } from './formats.js'
import { print, write } from './output.js'

export const FORMAT_NAMES = ['table', 'jsonl', 'csv'] as const

interface Style extends Pick<ReadOptions, 'backend'> {
  format: (typeof FORMAT_NAMES)[number]
  raw?: boolean
}

async function printAligned(sample: Table, tables: AsyncIterable<Table> | Table[]): Promise<void> {
  const format = tableFormat(sample.schema.fields)
  let hasRows = false
  for await (const table of tables) {
    if (!hasRows) await print(format.header(table))
    hasRows = true
    await print(linesOf(table, format))
  }
  if (!hasRows) await print(format.header(sample))
}

/** `sample` has the columns of `tables`. */
export async function printTables(
  sample: Table,
  tables: AsyncIterable<Table> | Table[],
  { format, raw, backend }: Style,
): Promise<void> {
  if (format === 'table') return printAligned(sample, tables)
  const { WRITERS } = await import('../../convert/print/index.js')
  const notes: string[] = []
  for await (const part of WRITERS[format](sample.schema, tables, {
    raw,
    backend,
    notes,
    isTerminal: process.stdout.isTTY,
  })) {
    await write(part)
    if (typeof part !== 'string') part.free?.()
  }
  for (const note of notes) console.error('marquetry: %s', describeFailure(note))
}
