// Which changes are Delta commits.
import { folders } from '#folders'
import { isS3 } from '../../io/s3/options.js'
import { ParquetError } from '../../support/errors.js'
import { refuseTableFormat, type Store, TableMet } from '../list/store.js'

const MARKERS = ['_delta_log', '.hoodie', 'metadata/version-hint.text']

/** A listing looks above only from a partition. Rows in any other subfolder would be lost to the table's next vacuum. */
async function refuseLocalTableAbove(name: string): Promise<void> {
  const local = isS3(name) ? undefined : await folders?.()
  if (!local) return
  for (const { index } of name.matchAll(/[\\/]/g)) {
    const above = name.slice(0, index + 1)
    for (const marker of MARKERS) if (await local.kindOfPath(above + marker)) refuseTableFormat(marker, above, false)
  }
}

/** Refuses a table of another format, and a folder inside or around a table, before anything is put there. */
export async function isDeltaTable(store: Store, signal: AbortSignal | undefined): Promise<boolean> {
  try {
    await store.list(signal, 1).catch(async error => {
      if (error.code === 'NOT_FOUND') await refuseLocalTableAbove(store.name)
      throw error
    })
    await refuseLocalTableAbove(store.name)
    return false
  } catch (error) {
    if (!(error instanceof TableMet)) throw error
    if (error.format === 'delta') return true
    const reason = `These files belong to ${error.title} table. Only a Delta Lake table can be changed, and only through its own folder.`
    throw new ParquetError('UNSUPPORTED', reason, { source: error.source })
  }
}
