// `hoodie.properties`: how a table is laid out, and how its records are merged.
import { ParquetError, quote } from '../../../support/errors.js'
import type { TableStorage } from '../storage/storage.js'

export const PROPERTIES_FILE = '.hoodie/hoodie.properties'

/** By key, without the `hoodie.` that starts each. */
type Properties = Map<string, string>

export interface MergeRules {
  /** The fields whose text makes a record's key. Undefined if `_hoodie_record_key` holds it. */
  keyFields: string[] | undefined
  /** None if the later commit always wins. */
  orderingFields: string[]
  /** A record whose field has this text is a delete. */
  deleteMarker: { field: string; text: string } | undefined
}

export interface Partitioning {
  /** `isVerbatim` is false where the folder is computed from the value, as from a time. */
  fields: { name: string; isVerbatim: boolean }[]
  isHiveStyle: boolean
  isEscaped: boolean
  /** Whether only the folders hold the values. */
  isDropped: boolean
}

export interface TableConfig {
  timelineFolder: string
  archiveFolder: string
  /** From table version 8 on. A log file is then named for the commit that wrote it. */
  hasCompletionTimes: boolean
  isTimelineInUtc: boolean
  createSchema: string | undefined
  partitioning: Partitioning
  /** Undefined for copy-on-write. */
  mergeRules: MergeRules | undefined
}

export const unsupported = (what: string): ParquetError =>
  new ParquetError('UNSUPPORTED', `This Hudi table has ${what}, which is not supported.`)

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' }

const unescapeJava = (text: string): string =>
  text.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, code, character) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[character] ?? character),
  )

/** Java's format: Latin-1, with backslashes for escapes and for lines that go on. */
function parseProperties(bytes: Uint8Array): Properties {
  const text = new TextDecoder('latin1')
    .decode(bytes)
    .replace(/\\(?:\\|(\r\n?|\n)[ \t]*)/g, (all, end) => (end ? '' : all))
  const entries = text.matchAll(/^(?:ï»¿)?[ \t]*hoodie\.([^\s=:]+)[ \t]*[=:]?(.*)/gm)
  const pairs = Array.from(entries, ([, key, value]): [string, string] => [key, unescapeJava(value.trim())])
  return new Map(pairs.filter(([, value]) => value !== ''))
}

const listOf = (text = ''): string[] => text.split(',').flatMap(item => item.trim() || [])
const isSet = (properties: Properties, key: string): boolean => properties.get(key)?.toLowerCase() === 'true'

const MODE_OF_PAYLOAD = new Map([
  ['org.apache.hudi.common.model.DefaultHoodieRecordPayload', 'EVENT_TIME_ORDERING'],
  ['org.apache.hudi.common.model.EventTimeAvroPayload', 'EVENT_TIME_ORDERING'],
  ['org.apache.hudi.common.model.OverwriteWithLatestAvroPayload', 'COMMIT_TIME_ORDERING'],
])

const MODE_OF_STRATEGY = new Map([
  ['eeb8d96f-b1e4-49fd-bbf8-28ac514178e5', 'EVENT_TIME_ORDERING'],
  ['ce9acb64-bde0-424c-9b91-f6ebba25356d', 'COMMIT_TIME_ORDERING'],
  // This one leaves it to the payload class.
  ['00000000-0000-0000-0000-000000000000', undefined],
])

/** Older tables state no mode, but a payload class or a strategy that stands for one. */
function isOrderedByCommit(properties: Properties): boolean {
  const payload = properties.get('compaction.payload.class')
  if (payload && !MODE_OF_PAYLOAD.has(payload))
    throw unsupported(`the payload class ${quote(payload.replace(/.*\./, ''))}`)
  const strategy = properties.get('record.merge.strategy.id') ?? properties.get('compaction.record.merger.strategy')
  if (strategy && !MODE_OF_STRATEGY.has(strategy)) throw unsupported(`the record merger ${quote(strategy)}`)
  const mode =
    properties.get('record.merge.mode') ?? MODE_OF_PAYLOAD.get(payload ?? '') ?? MODE_OF_STRATEGY.get(strategy ?? '')
  if (mode && !/^(EVENT|COMMIT)_TIME_ORDERING$/i.test(mode)) throw unsupported(`the merge mode ${quote(mode)}`)
  return mode?.toUpperCase() === 'COMMIT_TIME_ORDERING'
}

function mergeRulesOf(properties: Properties): MergeRules {
  const partialMode = properties.get('table.partial.update.mode') ?? 'NONE'
  if (partialMode !== 'NONE') throw unsupported(`the partial update mode ${quote(partialMode)}`)
  const ordering = listOf(properties.get('table.ordering.fields') ?? properties.get('table.precombine.field'))
  const hasMetaFields = !properties.has('populate.meta.fields') || isSet(properties, 'populate.meta.fields')
  const [field, text] = ['field', 'marker'].map(key =>
    properties.get(`record.merge.property.hoodie.payload.delete.${key}`),
  )
  return {
    keyFields: hasMetaFields ? undefined : listOf(properties.get('table.recordkey.fields')),
    orderingFields: isOrderedByCommit(properties) ? [] : ordering,
    deleteMarker: field && text ? { field, text } : undefined,
  }
}

const VERBATIM_GENERATOR = /^((SIMPLE|COMPLEX)(_AVRO)?|org\.apache\.hudi\.keygen\.(Simple|Complex)(Avro)?KeyGenerator)$/

function partitioningOf(properties: Properties): Partitioning {
  const generator = properties.get('table.keygenerator.class') ?? properties.get('table.keygenerator.type') ?? ''
  const hasSlashedDates = isSet(properties, 'datasource.write.slash.separated.date.partitioning')
  return {
    fields: listOf(properties.get('table.partition.fields')).map(entry => {
      // The custom key generator states a kind for each field.
      const [name, kind] = entry.split(':')
      return { name, isVerbatim: !hasSlashedDates && VERBATIM_GENERATOR.test(kind?.toUpperCase() ?? generator) }
    }),
    isHiveStyle: isSet(properties, 'datasource.write.hive_style_partitioning'),
    isEscaped: isSet(properties, 'datasource.write.partitionpath.urlencode'),
    isDropped: isSet(properties, 'datasource.write.drop.partition.columns'),
  }
}

function checkSupported(properties: Properties): void {
  const expect = (key: string, known: RegExp, what: string): void => {
    const value = properties.get(key)
    if (value !== undefined && !known.test(value)) throw unsupported(`${what} ${quote(value)}`)
  }
  expect('table.version', /^[6-9]$/, 'the table version')
  expect('timeline.layout.version', /^[12]$/, 'the timeline layout')
  expect('table.type', /^(COPY_ON_WRITE|MERGE_ON_READ)$/, 'the table type')
  expect('table.format', /^native$/i, 'the table format')
  expect('table.base.file.format', /^PARQUET$/i, 'the base file format')
  expect('table.log.file.format', /^HOODIE_LOG$/i, 'the log file format')
  if (properties.has('bootstrap.base.path')) throw unsupported('bootstrapped files')
}

export async function readConfig(storage: TableStorage): Promise<TableConfig> {
  // A writer removes the file while it changes it, and keeps a copy for that time.
  const file =
    (await storage.readIfPresent(PROPERTIES_FILE)) ?? (await storage.readIfPresent(`${PROPERTIES_FILE}.backup`))
  const properties = parseProperties(file?.bytes ?? (await storage.read(PROPERTIES_FILE)))
  const version = properties.get('table.version')
  if (!version) throw storage.damaged('it states no table version', PROPERTIES_FILE)
  checkSupported(properties)
  const hasCompletionTimes = Number(version) >= 8
  const timelineFolder = hasCompletionTimes ? `.hoodie/${properties.get('timeline.path') ?? 'timeline'}` : '.hoodie'
  const archive = hasCompletionTimes
    ? (properties.get('timeline.history.path') ?? 'history')
    : (properties.get('archivelog.folder') ?? 'archived')
  return {
    timelineFolder,
    archiveFolder: `${timelineFolder}/${archive}`,
    hasCompletionTimes,
    isTimelineInUtc: properties.get('table.timeline.timezone')?.toUpperCase() === 'UTC',
    createSchema: properties.get('table.create.schema'),
    partitioning: partitioningOf(properties),
    mergeRules: properties.get('table.type') === 'MERGE_ON_READ' ? mergeRulesOf(properties) : undefined,
  }
}
