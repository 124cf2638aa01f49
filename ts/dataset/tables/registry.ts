// The table formats. Each loads when such a table is met.
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import type { TableFormatName } from '../list/store.js'
import type { TableFormat } from './format.js'

const FORMATS: Partial<Record<TableFormatName, () => Promise<TableFormat>>> = {
  // Apache Hudi
  hudi: lazy(async () => (await import('./hudi/hudi.js')).hudi),
  // Apache Iceberg
  iceberg: async () => (await import('./iceberg/iceberg.js')).iceberg,
  // Delta Lake
  delta: async () => (await import('./delta/delta.js')).delta,
}

export async function loadFormat(name: TableFormatName): Promise<TableFormat> {
  const load = FORMATS[name]
  if (!load) throw new ParquetError('UNSUPPORTED', `Tables of the format ${name} cannot be read.`)
  return load()
}
