// A table's metadata file: its schemas, partition specs and snapshots.
import { isInteger, parse } from 'lossless-json'
import { inflateUpTo } from '#inflate'
import type { Long } from '../../../avro/decoder.js'
import { messageOf, ParquetError } from '../../../support/errors.js'
import { overLimit } from '../../../support/limits.js'
import { below, canonical, isAbsolute } from '../storage/paths.js'
import type { TableStorage } from '../storage/storage.js'
import type { SpecFieldJson } from './partitions.js'
import type { SchemaJson } from './schema.js'

const LAST_FORMAT_VERSION = 3

export interface SnapshotJson {
  'snapshot-id': Long
  'parent-snapshot-id'?: Long | null
  'sequence-number'?: number
  'timestamp-ms': number
  'schema-id'?: number | null
  'manifest-list'?: string | null
  /** Format 1 may have these in place of a list. */
  manifests?: string[]
  summary?: Record<string, string>
  'key-id'?: string | null
}

/** As the specification has it. Whoever reads it runs under `guarded`, since nothing has checked its shape. */
export interface MetadataJson {
  'format-version': number
  'table-uuid'?: string
  location: string
  properties?: Record<string, string>
  schemas?: SchemaJson[]
  'current-schema-id'?: number
  'partition-specs'?: { 'spec-id': number; fields: SpecFieldJson[] }[]
  /** Format 1 may have only this schema and this spec. */
  schema?: SchemaJson
  'partition-spec'?: SpecFieldJson[]
  snapshots?: SnapshotJson[]
  'current-snapshot-id'?: Long | null
  'snapshot-log'?: { 'snapshot-id': Long; 'timestamp-ms': number }[]
  'metadata-log'?: { 'metadata-file': string }[]
  refs?: Record<string, { 'snapshot-id': Long }>
}

export interface Metadata {
  /** From the table's folder. */
  path: string
  json: MetadataJson
}

function exactNumber(text: string): Long {
  const number = Number(text)
  return Number.isSafeInteger(number) || text.length > 20 || !isInteger(text) ? number : BigInt(text)
}

function decompressed(storage: TableStorage, bytes: Uint8Array): Uint8Array {
  // Writers do not agree on where a name says that the file is compressed.
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes
  const { limits } = storage.options
  const plain = inflateUpTo('gzip', bytes, limits.footerBytes)
  if (!plain) throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'footerBytes', 'The metadata is too large'))
  storage.countBytes(plain.length)
  return plain
}

/** Runs `work` on what the file at `path` states. Where that has the wrong shape, the error is one of damage. */
export async function guarded<T>(storage: TableStorage, path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (error) {
    throw error instanceof ParquetError ? error : storage.damaged(messageOf(error), path)
  }
}

export function readMetadata(storage: TableStorage, path: string): Promise<Metadata> {
  return guarded(storage, path, async () => {
    const text = new TextDecoder().decode(decompressed(storage, await storage.read(path)))
    const json = parse(text, null, exactNumber) as MetadataJson
    const version = json?.['format-version']
    if (!Number.isInteger(version) || version < 1) throw new Error('the metadata states no format version')
    if (version <= LAST_FORMAT_VERSION) return { path, json }
    const reason = `The table has Iceberg's format version ${version}. Only 1 to ${LAST_FORMAT_VERSION} can be read.`
    throw new ParquetError('UNSUPPORTED', reason, { source: storage.nameOf(path) })
  })
}

export type PathResolver = (recorded: string) => string

/** Tools that make a table portable give its files relative paths, and may leave its `location` as it was. */
function recordedLocation({ location, snapshots }: MetadataJson): string {
  const list = snapshots?.at(-1)?.['manifest-list']
  const [, folder] = (list && !isAbsolute(list) && /^(.+)\/metadata\/[^/]+$/s.exec(list)) || []
  return folder ?? location
}

/**
 * Paths name the place where the table was written, and are read from where it is now. If the table keeps its metadata
 * apart, the place of that tells nothing of where the rest is.
 */
export function pathResolver(storage: TableStorage, { path, json }: Metadata): PathResolver {
  if (typeof json.location !== 'string') throw new Error('the metadata states no location')
  const stated = recordedLocation(json)
  const location = canonical(stated)
  const metadataFolder = canonical(json.properties?.['write.metadata.path'] ?? `${location}/metadata`)
  const isApart = metadataFolder !== `${location}/metadata`
  const [from, to] = isApart ? [metadataFolder, path.slice(0, path.lastIndexOf('/') + 1)] : [location, '']
  const usualStart = `${stated}/`
  return recorded => {
    if (!isApart && recorded.startsWith(usualStart) && recorded[usualStart.length] !== '/')
      return storage.resolve(recorded.slice(usualStart.length))
    const rest = below(from, canonical(recorded))
    return storage.resolve(rest === undefined ? recorded : to + rest)
  }
}
