// What a table asks of its readers.
import { ParquetError, quote } from '../../../support/errors.js'
import { isWhole } from '../../../support/validate.js'
import type { TableStorage } from '../storage/storage.js'
import type { TableState } from './state.js'

const MAX_READER_VERSION = 3

/** Writes honour each of these too. */
export const READER_FEATURES = [
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantShredding-preview',
  'variantType',
  'variantType-preview',
]

export const unsupported = (what: string): ParquetError =>
  new ParquetError('UNSUPPORTED', `This Delta table needs ${what}, which is not implemented.`)

export function refuseUnknownFeatures(features: string[], known: string[], role: 'reader' | 'writer'): void {
  const unknown = features.filter(feature => !known.includes(feature))
  if (unknown.length > 0)
    throw unsupported(`the ${role} feature ${unknown.slice(0, 10).map(String).map(quote).join(' and ')}`)
}

export function checkReadable({ protocol, metadata }: TableState, storage: TableStorage): void {
  const { minReaderVersion } = protocol
  const features = protocol.readerFeatures ?? []
  if (!isWhole(minReaderVersion) || !Array.isArray(features)) throw storage.damaged('its protocol action is malformed')
  if (minReaderVersion > MAX_READER_VERSION) throw unsupported(`reader version ${minReaderVersion}`)
  refuseUnknownFeatures(features, READER_FEATURES, 'reader')
  const provider = String(metadata.format?.provider ?? 'parquet')
  if (provider.toLowerCase() !== 'parquet') throw unsupported(`data files of the format ${quote(provider)}`)
}

/** The property counts only where the protocol has column mapping. */
export function columnMappingMode({
  protocol,
  metadata,
}: Pick<TableState, 'protocol' | 'metadata'>): 'none' | 'name' | 'id' {
  const isSupported = protocol.minReaderVersion === 2 || protocol.readerFeatures?.includes('columnMapping')
  const mode = String((isSupported && metadata.configuration['delta.columnMapping.mode']) || 'none').toLowerCase()
  if (mode === 'none' || mode === 'name' || mode === 'id') return mode
  throw unsupported(`the column mapping mode ${quote(mode)}`)
}
