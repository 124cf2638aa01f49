import type { Format } from '../format.js'
import { readCsv } from './read.js'

/** Without a delimiter, that of the input is detected. */
const delimited = (usual?: string): Pick<Format, 'read'> => ({
  read: (input, { options, ...context }) =>
    readCsv(input, { ...context, options: { ...options, delimiter: options.delimiter ?? usual } }),
})

export const csv = delimited()
export const tsv = delimited('\t')
