// Whether what a user names is a table. It is taken for plain files first, so those pay nothing for the question.
import { folders } from '#folders'
import { isUrl } from '../io/location.js'
import { isS3 } from '../io/s3/options.js'
import type { Source } from '../io/source.js'
import type { ParquetError } from '../support/errors.js'
import { lazy } from '../support/lazy.js'
import { ignore } from '../support/promises.js'
import { pathOf } from './list/discover.js'
import { METADATA_FILE, TableMet } from './list/store.js'
import type { ResolvedDatasetOptions } from './options.js'
import type { FoundTable } from './tables/open.js'

export const loadTables = lazy(() => import('./tables/open.js'))

/** How servers answer for a folder: with nothing, with a refusal, or with a page that lists it. */
const FOLDER_ANSWERS = ['NOT_FOUND', 'HTTP', 'NOT_PARQUET', 'TRUNCATED', 'INVALID_ARGUMENT']

/** Runs `asFiles`, and turns to `asTable` if that meets a table. */
export async function filesOrTable<T>(
  input: string | URL | readonly Source[],
  options: ResolvedDatasetOptions,
  asFiles: () => Promise<T>,
  asTable: (table: FoundTable) => Promise<T>,
): Promise<T> {
  if (typeof input !== 'string' && !(input instanceof URL)) return asFiles()
  const location = await pathOf(input)
  const isWeb = !isS3(location) && (isUrl(location) ? /^\s*https?:/i.test(location) : !folders)
  const find = async (met?: TableMet): Promise<FoundTable | undefined> =>
    (await loadTables()).tableAt(location, met?.format, options)
  if (METADATA_FILE.test(location)) return asTable((await find()) as FoundTable)
  try {
    return await asFiles()
  } catch (error) {
    const mayBeFolder =
      isWeb && FOLDER_ANSWERS.includes((error as ParquetError).code) && !/\.parquet([?#]|$)/i.test(location)
    const table =
      error instanceof TableMet && error.format ? await find(error) : mayBeFolder && (await find().catch(ignore))
    if (!table) throw error
    return asTable(table)
  }
}
