import { ParquetError } from '../../support/errors.js'
import { checkOptions } from '../../support/validate.js'
import { VACUUM_RULES, type VacuumOptions } from '../options.js'
import { vacuumTable } from '../tables/delta/write/vacuum.js'
import { openForChange } from './change.js'
import type { VacuumReport } from './reports.js'
import { isDeltaTable } from './table.js'

export async function vacuum(folder: string | URL, given?: unknown): Promise<VacuumReport> {
  const options = checkOptions<VacuumOptions>(given, VACUUM_RULES)
  const store = await openForChange(folder, options)
  if (await isDeltaTable(store, options.signal)) return vacuumTable(store.name, options)
  const reason =
    'This is no Delta table. A plain folder needs no vacuum, since its changes delete the old files at once.'
  throw new ParquetError('UNSUPPORTED', reason, { source: store.name })
}
