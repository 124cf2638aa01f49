// What a table asks of its writers.
import { ParquetError, quote } from '../../../../support/errors.js'
import { isWhole } from '../../../../support/validate.js'
import type { Metadata, Protocol } from '../actions.js'
import { READER_FEATURES, refuseUnknownFeatures, unsupported } from '../protocol.js'
import { type DeltaField, parseSchema } from '../schema.js'
import { allFields, typesIn } from './types.js'

export interface Definition {
  protocol: Protocol
  metadata: Metadata
}

const FEATURES_READER_VERSION = 3
const FEATURES_WRITER_VERSION = 7

/** What each writer version below 7 adds. */
const FEATURES_BY_VERSION = [
  [],
  ['appendOnly', 'invariants'],
  ['checkConstraints'],
  ['changeDataFeed', 'generatedColumns'],
  ['columnMapping'],
  ['identityColumns'],
]

/** Some of these only allow a rule, which is refused where a table has one. */
const KNOWN_FEATURES = [
  ...FEATURES_BY_VERSION.flat(),
  ...READER_FEATURES,
  'allowColumnDefaults',
  'checkpointProtection',
  'clustering',
  'domainMetadata',
  'inCommitTimestamp',
  'rowTracking',
]

/** By a key of a column's metadata. Each takes SQL or its types to enforce. */
const COLUMN_RULES = [
  ['delta.invariants', 'an invariant'],
  ['delta.generationExpression', 'a generated column'],
  ['delta.identity.start', 'an identity column'],
  ['CURRENT_DEFAULT', 'a column default'],
  ['__CHAR_VARCHAR_TYPE_STRING', 'a CHAR or VARCHAR length'],
]

const CONSTRAINT_PREFIX = 'delta.constraints.'
const CHANGE_FEED_COLUMNS = ['_change_type', '_commit_version', '_commit_timestamp']
const FEATURES_BY_TYPE = [
  ['timestamp_ntz', 'timestampNtz'],
  ['variant', 'variantType'],
]

/** The folder of a change data feed's files. */
export const CHANGE_DATA = '_change_data'
export const FIRST_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 }

const featuresOf = ({ minWriterVersion, writerFeatures }: Protocol): string[] =>
  minWriterVersion >= FEATURES_WRITER_VERSION
    ? (writerFeatures ?? [])
    : FEATURES_BY_VERSION.slice(0, minWriterVersion).flat()

export const supports = ({ protocol }: Definition, feature: string): boolean => featuresOf(protocol).includes(feature)

/** Spark takes the names of Delta's properties in any letter case. */
export const propertyOf = ({ metadata }: Definition, name: string): string | undefined =>
  Object.entries(metadata.configuration).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1]

export const isEnabled = (table: Definition, name: string): boolean =>
  String(propertyOf(table, name)).toLowerCase() === 'true'

export const hasChangeFeed = (table: Definition): boolean => isEnabled(table, 'delta.enableChangeDataFeed')

export function checkWritable({ protocol }: Definition): void {
  const { minWriterVersion } = protocol
  if (!isWhole(minWriterVersion) || !Array.isArray(featuresOf(protocol)))
    throw new ParquetError('CORRUPT_METADATA', "The table's log is damaged: its protocol action is malformed.")
  if (minWriterVersion > FEATURES_WRITER_VERSION) throw unsupported(`writer version ${minWriterVersion}`)
  refuseUnknownFeatures(featuresOf(protocol), KNOWN_FEATURES, 'writer')
}

/** Rows that are only removed or moved can break none of these rules. */
export function checkMayAddRows(table: Definition): void {
  const refuse = (what: string, column?: string): never => {
    throw new ParquetError(
      'UNSUPPORTED',
      `This Delta table has ${what}, which we cannot enforce, so we add no rows to it.`,
      { column },
    )
  }
  const { configuration, schemaString } = table.metadata
  const constraint = Object.keys(configuration).find(key => key.toLowerCase().startsWith(CONSTRAINT_PREFIX))
  if (constraint) refuse(`the CHECK constraint ${quote(constraint.slice(CONSTRAINT_PREFIX.length))}`)
  const fields = parseSchema(schemaString)
  for (const { name, metadata } of allFields(fields))
    for (const [key, what] of COLUMN_RULES) if (metadata?.[key] !== undefined) refuse(`${what} (${key})`, name)
  const reserved = hasChangeFeed(table) && fields.find(({ name }) => CHANGE_FEED_COLUMNS.includes(name.toLowerCase()))
  if (reserved)
    throw new ParquetError('SCHEMA_MISMATCH', "The table's change data feed needs this name.", {
      column: reserved.name,
    })
}

export function checkMayRemoveRows(table: Definition): void {
  if (isEnabled(table, 'delta.appendOnly'))
    throw new ParquetError('UNSUPPORTED', 'This Delta table sets delta.appendOnly, so no rows may be removed from it.')
}

/** The lowest protocol from `protocol` up that allows the types of `fields`. */
export function protocolFor(protocol: Protocol, fields: DeltaField[]): Protocol {
  const types = new Set(fields.flatMap(field => typesIn(field.type)))
  const own = featuresOf(protocol)
  const lacking = FEATURES_BY_TYPE.flatMap(([type, feature]) =>
    types.has(type) && !own.includes(feature) && !own.includes(`${feature}-preview`) ? [feature] : [],
  )
  if (lacking.length === 0) return protocol
  const readerFeatures = protocol.minReaderVersion === 2 ? ['columnMapping'] : (protocol.readerFeatures ?? [])
  return {
    minReaderVersion: FEATURES_READER_VERSION,
    minWriterVersion: FEATURES_WRITER_VERSION,
    readerFeatures: [...readerFeatures, ...lacking],
    writerFeatures: [...new Set([...own, ...readerFeatures, ...lacking])],
  }
}
