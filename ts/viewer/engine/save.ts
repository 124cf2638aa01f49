// The result of a query as a file.
import { CsvCells } from '../../display/csv.js'
import { rowsOf } from '../../display/rows.js'
import { counted } from '../../display/text.js'
import { type Field, type Table, writeParquet } from '../../index.js'
import { ignore } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import { errorOf } from './failure.js'
import type { Question, Task } from './protocol.js'
import { progressOf, type Subject } from './subject.js'

const CSV_CELLS_AT_ONCE = 20_000

async function saveCsv(fields: Field[], tables: AsyncIterable<Table>, { onBytes }: Task): Promise<string[]> {
  const csv = new CsvCells({ delimiter: ',', isRaw: false, isTerminal: false })
  const send = (lines: string[]): unknown => onBytes?.(new TextEncoder().encode(`${lines.join('\n')}\n`))
  const lineOf = (values: unknown[]): string => values.map((value, index) => csv.cell(value, fields[index])).join(',')
  await send([csv.header(fields)])
  for await (const table of tables) {
    await send(Array.from(rowsOf(table), lineOf))
    await inTurn(ignore)
  }
  const note = `A ' was put before the text of ${counted(csv.guardCount, 'cell')}, which a spreadsheet would compute.`
  return csv.guardCount > 0 ? [note] : []
}

export async function save(
  subject: Subject,
  { query, columns, format, dropEncryption }: Question<'save'>,
  task: Task,
): Promise<string[]> {
  const { input, fields, browser } = subject
  if (browser.isEncrypted && dropEncryption !== true)
    throw errorOf({ message: 'The data is encrypted, and the saved file would not be.', code: 'ENCRYPTED' })
  const { signal } = task
  const options = {
    filter: subject.filterOf(query.where),
    orderBy: subject.orderOf(query),
    columns,
    signal,
    onProgress: progressOf(task),
  }
  if (format === 'csv') {
    const batchRows = Math.ceil(CSV_CELLS_AT_ONCE / Math.max(columns.length, 1))
    const saved = columns.map(column => fields[column])
    return saveCsv(saved, input.batches({ ...options, batchRows }), task)
  }
  async function* tables(): AsyncGenerator<Table> {
    let isEmpty = true
    for await (const table of input.batches(options)) {
      isEmpty = false
      yield table
    }
    // A file without rows still has its columns.
    if (isEmpty) yield input.read({ columns, limit: 0, signal })
  }
  await writeParquet(new WritableStream({ write: bytes => task.onBytes?.(bytes) }), tables(), { signal })
  return []
}
