// From a snapshot to the data files and delete files that are live in it.
import { type Header, readContainer } from '../../../avro/container.js'
import { type Projection, type Reader, readerOf, recordReader, skipperOf, unionReader } from '../../../avro/datum.js'
import type { Long } from '../../../avro/decoder.js'
import type { AvroField, AvroRecord, AvroType } from '../../../avro/schema.js'
import { limitConcurrency } from '../../../support/concurrency.js'
import { ParquetError, quote } from '../../../support/errors.js'
import { ignore, settleAll } from '../../../support/promises.js'
import { inTurn, isTurnOver } from '../../../support/turns.js'
import type { TableStorage } from '../storage/storage.js'
import type { PathResolver, SnapshotJson } from './metadata.js'
import { METRICS, type Measured, type Metric, type MetricFinder, metricFinder } from './metrics.js'
import type { Partition, Spec, SpecFieldJson } from './partitions.js'

export const Content = { DATA: 0, POSITION_DELETES: 1, EQUALITY_DELETES: 2 } as const
const Status = { EXISTING: 0, ADDED: 1, DELETED: 2 } as const
const CONCURRENT_MANIFESTS = 32

/** The fields that are read, with their ids. */
const MANIFEST_IDS = {
  manifest_path: 500,
  manifest_length: 501,
  partition_spec_id: 502,
  added_files_count: 504,
  existing_files_count: 505,
  sequence_number: 515,
  key_metadata: 519,
}
const ENTRY_IDS = { status: 0, data_file: 2, sequence_number: 3 }
const FILE_IDS = {
  file_path: 100,
  file_format: 101,
  partition: 102,
  record_count: 103,
  file_size_in_bytes: 104,
  null_value_counts: 110,
  lower_bounds: 125,
  upper_bounds: 128,
  key_metadata: 131,
  content: 134,
  equality_ids: 135,
  nan_value_counts: 137,
  referenced_data_file: 143,
  content_offset: 144,
  content_size_in_bytes: 145,
}

interface ManifestRecord {
  manifest_path: string
  manifest_length?: number
  partition_spec_id?: number
  added_files_count?: number | null
  existing_files_count?: number | null
  sequence_number?: Long | null
  key_metadata?: Uint8Array | null
}

/** For each metric, it has the position at which that starts. */
export interface FileRecord extends Partial<Record<Metric, number>> {
  content?: number | null
  file_path: string
  file_format: string
  partition: Partition
  record_count: number
  file_size_in_bytes: number
  key_metadata?: Uint8Array | null
  equality_ids?: number[] | null
  referenced_data_file?: string | null
  content_offset?: number | null
  content_size_in_bytes?: number | null
}

type Finders = Partial<Record<Metric, MetricFinder>>

export class Entry implements Measured {
  readonly file: FileRecord
  readonly sequenceNumber: Long
  readonly #block: Uint8Array
  readonly #finders: Finders

  constructor(file: FileRecord, sequenceNumber: Long, block: Uint8Array, finders: Finders) {
    this.file = file
    this.sequenceNumber = sequenceNumber
    this.#block = block
    this.#finders = finders
  }

  get rowCount(): number {
    return this.file.record_count
  }

  get isPuffin(): boolean {
    return this.file.file_format.toLowerCase() === 'puffin'
  }

  metric(name: Metric, fieldId: number): unknown {
    return this.#finders[name]?.(this.#block, this.file[name] as number, fieldId)
  }
}

export interface ManifestContext {
  storage: TableStorage
  resolve: PathResolver
  /** A spec that the table's metadata lacks is made from `stated`. */
  specOf(id: number, stated: () => SpecFieldJson[]): Spec
}

export function refuseEncryption(source: string): never {
  throw new ParquetError('UNSUPPORTED', "The table uses Iceberg's encryption, which is not implemented.", { source })
}

function asRecord(type: AvroType): AvroRecord {
  if (type.kind !== 'record') throw new Error('it is no Iceberg manifest or manifest list')
  return type
}

/** BigQuery lets every field be null, records too. A null is read as a record without fields. */
function optionalRecordReader(type: AvroType, readerFor: (record: AvroRecord) => Reader): Reader {
  if (type.kind === 'union') return unionReader(type.branches.map(branch => optionalRecordReader(branch, readerFor)))
  return readerFor(type.kind === 'null' ? { kind: 'record', fields: [], attributes: {} } : asRecord(type))
}

/** Writers have changed some names, so those count only where there is no id. */
function byIds(ids: Record<string, number>, readerFor: (key: string, field: AvroField) => Reader): Projection {
  const names = Object.keys(ids)
  return field => {
    const id = field.attributes['field-id']
    const key = names.find(name => (id === undefined ? name === field.name : ids[name] === id))
    return key === undefined ? undefined : { key, read: readerFor(key, field) }
  }
}

function fileReader(type: AvroType, spec: Spec, finders: Finders): Reader {
  const readerFor = (key: string, { type }: AvroField): Reader => {
    if (key === 'partition') return optionalRecordReader(type, tuple => spec.partitionReader(tuple))
    const metric = METRICS.find(name => name === key)
    if (!metric) return readerOf(type)
    finders[metric] = metricFinder(type)
    const skip = skipperOf(type)
    return decoder => {
      const start = decoder.position
      skip(decoder)
      return start
    }
  }
  return optionalRecordReader(type, record => recordReader(record, byIds(FILE_IDS, readerFor)))
}

const isSize = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0

function checkFile(entry: Entry): Entry {
  const { file_path: source, file_format: format, partition, key_metadata } = entry.file
  const content = entry.file.content ?? Content.DATA
  const isWhole = typeof source === 'string' && typeof format === 'string' && partition && isSize(entry.rowCount)
  if (!isWhole) throw new Error('an entry lacks the path, format, partition or row count of its file')
  if (key_metadata?.length) refuseEncryption(source)
  if (content !== Content.DATA && content !== Content.POSITION_DELETES && content !== Content.EQUALITY_DELETES)
    throw new ParquetError('UNSUPPORTED', `The table has a file with the unknown content type ${content}.`)
  if (format.toLowerCase() === 'parquet' || (entry.isPuffin && content === Content.POSITION_DELETES)) return entry
  const kind = content === Content.DATA ? 'data' : 'delete'
  throw new ParquetError(
    'UNSUPPORTED',
    `The table has ${kind} files of the format ${quote(format)}. Only Parquet can be read.`,
  )
}

/** The reader gives undefined for a file that was removed. */
function entryReader(header: Header, manifest: ManifestRecord, { specOf }: ManifestContext): Reader<Entry | undefined> {
  const specId = manifest.partition_spec_id ?? Number(header.textOf('partition-spec-id') ?? 0)
  const spec = specOf(specId, () => JSON.parse(header.textOf('partition-spec') ?? ''))
  const finders: Finders = {}
  const read = recordReader(
    asRecord(header.schema),
    byIds(ENTRY_IDS, (key, { type }) => (key === 'data_file' ? fileReader(type, spec, finders) : readerOf(type))),
  )
  const inherited = manifest.sequence_number ?? 0
  return decoder => {
    const { status, data_file, sequence_number: own } = read(decoder)
    if (status === Status.DELETED) return undefined
    if (status !== Status.ADDED && status !== Status.EXISTING) throw new Error(`an entry has the status ${status}`)
    // A manifest of format 1 has no such field. It may still be added to a later table, with a number for its new files.
    const sequenceNumber = own === undefined && status === Status.EXISTING ? 0 : ((own as Long | null) ?? inherited)
    return checkFile(new Entry(data_file as FileRecord, sequenceNumber, decoder.input, finders))
  }
}

async function manifestsOf(snapshot: SnapshotJson, { storage, resolve }: ManifestContext): Promise<ManifestRecord[]> {
  const list = snapshot['manifest-list']
  if (!list && !snapshot.manifests) throw new Error('a snapshot has no manifests')
  if (!list) return (snapshot.manifests as string[]).map(path => ({ manifest_path: path }))
  const path = resolve(list)
  const project = byIds(MANIFEST_IDS, (_, { type }) => readerOf(type))
  const blocks = readContainer(await storage.read(path), {
    source: storage.nameOf(path),
    limits: storage.options.limits,
    readerFor: ({ schema }) => recordReader(asRecord(schema), project) as Reader<unknown> as Reader<ManifestRecord>,
    onGrowth: byteLength => storage.countBytes(byteLength),
  })
  const manifests = [...blocks].flat()
  // Avro has no mark for the end of a file.
  if (manifests.length === 0 && Number(snapshot.summary?.['total-records']) > 0)
    throw storage.damaged('the manifest list is cut short', path)
  return manifests
}

/** In the order of the manifest list. */
export async function liveEntries(snapshot: SnapshotJson, context: ManifestContext): Promise<Entry[]> {
  const { storage, resolve } = context
  const manifests = await manifestsOf(snapshot, context)
  storage.checkEntries(manifests.length)
  const [inSlot, schemas] = [limitConcurrency(CONCURRENT_MANIFESTS), new Map<string, AvroType>()]
  let entryCount = 0

  async function entriesOf(manifest: ManifestRecord): Promise<Entry[]> {
    const path = resolve(manifest.manifest_path)
    const source = storage.nameOf(path)
    if (manifest.key_metadata?.length) refuseEncryption(source)
    const bytes = await storage.read(path)
    const entries: Entry[] = []
    for (const block of readContainer(bytes, {
      source,
      limits: storage.options.limits,
      schemas,
      readerFor: header => entryReader(header, manifest, context),
      onGrowth: byteLength => storage.countBytes(byteLength),
    })) {
      entryCount += block.length
      storage.checkEntries(entryCount)
      for (const entry of block) if (entry) entries.push(entry)
      if (isTurnOver()) await inTurn(ignore)
    }
    // Tools that rewrite paths leave the old length, so that alone is no sign of damage.
    const statedCount = (manifest.added_files_count ?? 0) + (manifest.existing_files_count ?? 0)
    if (entries.length < statedCount && bytes.length < (manifest.manifest_length ?? 0))
      throw storage.damaged('the manifest is cut short', path)
    return entries
  }
  return (await settleAll(manifests.map(manifest => inSlot(() => entriesOf(manifest))))).flat()
}
