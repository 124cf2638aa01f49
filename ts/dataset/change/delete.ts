import type { Footer } from '../../format/footer.js'
import type { Filter } from '../../plan/filter.js'
import { invalidArgument, ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { sum } from '../../support/sum.js'
import { checkOptions, isPlainObject } from '../../support/validate.js'
import { keepEncrypted } from '../../write/encrypt/rewrite.js'
import { resolveFields } from '../../write/schema/fields.js'
import { DELETE_RULES, type DeleteOptions } from '../options.js'
import { Change, checkRewritable, openForChange } from './change.js'
import { columnsOf, writableColumns } from './contents.js'
import { countMatches, removeRows } from './remove-rows.js'
import type { DeleteReport } from './reports.js'
import { isDeltaTable } from './table.js'

const loadDelta = lazy(() => import('../tables/delta/write/delete.js'))

export async function deleteRows(folder: string | URL, filter: unknown, given?: unknown): Promise<DeleteReport> {
  if (!isPlainObject(filter)) throw invalidArgument('the filter', 'an object', filter)
  const { dryRun = false, ...options } = checkOptions<DeleteOptions>(given, DELETE_RULES)
  const store = await openForChange(folder, options)
  if (await isDeltaTable(store, options.signal))
    return (await loadDelta()).deleteFromTable(store.name, filter as Filter, { ...options, dryRun })
  await checkRewritable(store, 'Deleting rows')
  return Change.run(store, options, dryRun ? 'dry' : 'exclusive', async change => {
    const old = await change.survey(await store.list(options.signal))
    if (old.files.length === 0) throw new ParquetError('NOT_FOUND', 'There are no data files here.')
    const columns = columnsOf(old, await change.recordedKeys())
    if (dryRun) {
      const matches = await countMatches(change, old.files, columns, filter as Filter)
      return { rows: sum([...matches.values()]), files: matches.size, dryRun }
    }
    const { rows, removed, rewritten } = await removeRows(change, old.files, columns, filter as Filter)
    const isEmptied = removed.length === old.files.length && rewritten.length === 0
    // The file that is then left names the columns, which an encrypted footer hid.
    if (isEmptied) for (const { footer, name } of old.schemas) keepEncrypted(footer as Footer, options, name)
    const fields = isEmptied ? resolveFields(writableColumns(old, columns).fields) : []
    if (rows > 0) await change.commit({ files: [], fields, keys: columns.keys }, removed, rewritten)
    return { rows, files: removed.length, dryRun }
  })
}
