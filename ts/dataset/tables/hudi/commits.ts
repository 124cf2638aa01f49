// What completed instants recorded: JSON before table version 8, and Avro from then on.
import { readContainer } from '../../../avro/container.js'
import { settleAll } from '../../../support/promises.js'
import type { TableStorage } from '../storage/storage.js'
import { type Instant, parseJson } from './timeline.js'

const CONCURRENT_REQUESTS = 16
const AVRO_FIRST_BYTE = 0x4f

export interface Commit extends Instant {
  /** Such as `'UPSERT'`. */
  operation: string | undefined
  /** The table's Avro schema, as JSON. */
  schema: string | undefined
  /** By path: how many bytes it wrote there. */
  written: Map<string, number>
  /** File groups, as their folder and id joined by `inFolder`. */
  replaced: string[]
}

type Metadata = Record<string, unknown>

export const inFolder = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name)

/** In order, with a few under way at a time. */
export async function mapConcurrently<Item, Result>(
  items: Item[],
  load: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = []
  for (let start = 0; start < items.length; start += CONCURRENT_REQUESTS)
    results.push(...(await settleAll(items.slice(start, start + CONCURRENT_REQUESTS).map(load))))
  return results
}

/** Of an Avro map or a JSON object. */
const entriesOf = (map: unknown): [string, unknown][] => (map instanceof Map ? [...map] : Object.entries(map ?? {}))
const textOrNothing = (value: unknown): string | undefined => (typeof value === 'string' && value) || undefined

async function readMetadata(storage: TableStorage, path: string): Promise<Metadata> {
  const bytes = await storage.read(path)
  if (bytes.length === 0) return {}
  if (bytes[0] !== AVRO_FIRST_BYTE) return parseJson(storage, bytes, path)
  const [block] = readContainer(bytes, { source: storage.nameOf(path), limits: storage.options.limits })
  if (!block?.[0]) throw storage.damaged('an instant has no metadata', path)
  return block[0] as Metadata
}

function itemsOf(storage: TableStorage, list: unknown, path: string): unknown[] {
  if (Array.isArray(list)) return list
  throw storage.damaged('an instant has something else in place of a list of files', path)
}

export async function readCommit(storage: TableStorage, instant: Instant): Promise<Commit> {
  const metadata = await readMetadata(storage, instant.path)
  const written = new Map<string, number>()
  for (const [, stats] of entriesOf(metadata.partitionToWriteStats)) {
    for (const stat of itemsOf(storage, stats, instant.path)) {
      const { path, fileSizeInBytes } = Object(stat)
      if (path) written.set(storage.resolve(path), Number(fileSizeInBytes ?? 0))
    }
  }
  const schema = textOrNothing(new Map(entriesOf(metadata.extraMetadata)).get('schema'))
  return {
    ...instant,
    operation: textOrNothing(metadata.operationType),
    // A write of no rows may record Avro's null type.
    schema: schema === '"null"' ? undefined : schema,
    written,
    replaced: entriesOf(metadata.partitionToReplaceFileIds).flatMap(([folder, ids]) =>
      itemsOf(storage, ids, instant.path).map(id => inFolder(folder, String(id))),
    ),
  }
}

/** The paths of the files that a clean removed. */
export async function readCleaned(storage: TableStorage, { path }: Instant): Promise<string[]> {
  const { partitionMetadata } = await readMetadata(storage, path)
  return entriesOf(partitionMetadata).flatMap(([folder, cleaned]) =>
    itemsOf(storage, Object(cleaned).deletePathPatterns, path).map(file =>
      inFolder(folder, String(file).split('/').at(-1) as string),
    ),
  )
}
