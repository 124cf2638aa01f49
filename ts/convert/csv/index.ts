import { csvLines } from '../../display/csv.js'
import { rowsOf } from '../../display/rows.js'
import type { Format } from '../format.js'
import { readCsv } from './read.js'

const PART_LENGTH = 2 ** 16

/** Without a delimiter, that of the input is detected, and the output gets commas. */
const delimited = (usual?: string): Format => ({
  read: (input, { options, ...context }) =>
    readCsv(input, { ...context, options: { ...options, delimiter: options.delimiter ?? usual } }),
  async *write({ fields }, tables, { delimiter = usual ?? ',', raw = false }) {
    const { header, line } = csvLines(fields, { delimiter, isRaw: raw, isTerminal: false })
    let part = `${header}\n`
    for await (const table of tables) {
      for (const values of rowsOf(table)) {
        part += `${line(values)}\n`
        if (part.length < PART_LENGTH) continue
        yield part
        part = ''
      }
    }
    yield part
  },
})

export const csv = delimited()
export const tsv = delimited('\t')
