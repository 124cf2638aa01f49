// Which changes are Delta commits.
import { ParquetError } from '../../support/errors.js'
import { type Store, TableMet } from '../list/store.js'

/** Refuses a table of another format, and a folder inside or around a table, before anything is put there. */
export async function isDeltaTable(store: Store, signal: AbortSignal | undefined): Promise<boolean> {
  try {
    await store.list(signal, 1).catch(async error => {
      if (error.code === 'NOT_FOUND') await store.refuseTableAbove(signal)
      throw error
    })
    // Rows in any folder of a table would be lost to its next vacuum.
    await store.refuseTableAbove(signal)
    return false
  } catch (error) {
    if (!(error instanceof TableMet)) throw error
    if (error.format === 'delta') return true
    const reason = `These files belong to ${error.title} table. Only a Delta Lake table can be changed, and only through its own folder.`
    throw new ParquetError('UNSUPPORTED', reason, { source: error.source })
  }
}
