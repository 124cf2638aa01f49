// The timeline: which instants there are, and which of them have completed. Times compare as text.
import { ParquetError } from '../../../support/errors.js'
import { readBatches } from '../collect.js'
import type { SnapshotRequest } from '../format.js'
import type { TableStorage } from '../storage/storage.js'
import { type TableConfig, unsupported } from './properties.js'

export interface Instant {
  /** When it was requested. Data files are named for this. */
  time: string
  /** The same as `time` before table version 8. */
  completionTime: string
  action: string
  path: string
}

/** A commit that is in flight has no action in its name. */
const INSTANT_FILE = /^(\d+)(?:_(\d+))?\.([a-z]+)(\.requested|\.inflight)?$/
const COMMIT_ACTIONS = new Set(['commit', 'deltacommit', 'replacecommit'])
const OTHER_ACTIONS = new Set(['clean', 'rollback', 'savepoint', 'restore', 'indexing', 'schemacommit'])

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

export class Timeline {
  /** The completed commits that are not archived, oldest first. */
  readonly commits: Instant[] = []
  readonly cleans: Instant[] = []
  readonly #config: TableConfig
  readonly #byTime: Map<string, Instant>
  readonly #begun = new Set<string>()
  /** Commits before this one are archived, apart from those that a savepoint keeps. */
  readonly #start: string

  constructor(config: TableConfig, names: string[], mayHaveGaps: boolean) {
    this.#config = config
    const savepoints = new Set<string>()
    for (const name of names.toSorted()) {
      const [, time, completionTime = time, action, state] = INSTANT_FILE.exec(name) ?? []
      if (!time) continue
      const instant = { time, completionTime, action, path: `${config.timelineFolder}/${name}` }
      if (action === 'savepoint') savepoints.add(time)
      else if (state || action === 'inflight') this.#begun.add(time)
      else if (action === 'clean') this.cleans.push(instant)
      else if (COMMIT_ACTIONS.has(action)) this.commits.push(instant)
      else if (!OTHER_ACTIONS.has(action)) throw unsupported(`a completed action of the kind "${action}"`)
    }
    this.#byTime = new Map(this.commits.map(commit => [commit.time, commit]))
    const first = this.commits.find(({ time }) => !(mayHaveGaps && savepoints.has(time)))
    this.#start = (first ?? this.commits.at(-1))?.time ?? ''
  }

  /** Only completed commits are archived, and what a failed one wrote is rolled back before it leaves the timeline. */
  isCommitted(time: string): boolean {
    return this.#byTime.has(time) || (time < this.#start && !this.#begun.has(time))
  }

  completionTimeOf(time: string): string | undefined {
    return this.#byTime.get(time)?.completionTime
  }

  /** Unless the table says UTC, the writer's zone is not recorded. Hudi then takes the reader's, and so do we. */
  dateOf(time: string): Date | undefined {
    const parts = /^([1-9]\d{3})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})?$/.exec(time)
    if (!parts) return undefined
    const [, year, month, day, hour, minute, second, fraction = '000'] = parts
    const zone = this.#config.isTimelineInUtc ? 'Z' : ''
    const date = new Date(`${year}-${month}-${day}T${hour}:${minute}:${second}.${fraction}${zone}`)
    return Number.isNaN(date.getTime()) ? undefined : date
  }

  /** Undefined if the newest commit is wanted and there is none. */
  find({ version, asOf }: SnapshotRequest): Instant | undefined {
    if (version === undefined && !asOf) return this.commits.at(-1)
    const found = this.commits.findLast(({ time }) =>
      asOf ? Number(this.dateOf(time)) <= asOf.getTime() : BigInt(time) === version,
    )
    // Between savepoints, archived commits may be missing from the timeline.
    if (found && (!asOf || found.time >= this.#start || Number(this.dateOf(found.time)) === asOf.getTime()))
      return found
    const wanted = asOf ? `at or before ${asOf.toISOString()}` : `with the instant time ${version}`
    const range = this.#start ? `It goes from ${this.#start} to ${this.commits.at(-1)?.time}.` : 'It is empty.'
    throw new ParquetError('NOT_FOUND', `The table's active timeline has no commit ${wanted}. ${range}`)
  }
}

export async function readTimeline(storage: TableStorage, config: TableConfig): Promise<Timeline> {
  const names = (await storage.list(config.timelineFolder)).filter(entry => !entry.isFolder).map(entry => entry.name)
  const hasSavepoints = names.some(name => name.endsWith('.savepoint'))
  return new Timeline(config, names, hasSavepoints && (await storage.list(config.archiveFolder)).length > 0)
}

export function parseJson<Value>(storage: TableStorage, data: Uint8Array | string, path: string): Value {
  try {
    return Object(JSON.parse(typeof data === 'string' ? data : new TextDecoder().decode(data)))
  } catch {
    throw storage.damaged('some of its JSON cannot be parsed', path)
  }
}

/** When archived instants completed, of those that `times` lists. */
export async function readArchivedCompletions(
  storage: TableStorage,
  folder: string,
  times: Set<string>,
): Promise<Map<string, string>> {
  const completions = new Map<string, string>()
  const version = times.size > 0 && (await storage.readIfPresent(`${folder}/_version_`))
  if (!version) return completions
  const path = `${folder}/manifest_${Number(new TextDecoder().decode(version.bytes))}`
  const { files } = parseJson<{ files?: { fileName?: string }[] }>(storage, await storage.read(path), path)
  if (!Array.isArray(files)) throw storage.damaged('a manifest of the archive lists no files', path)
  const choice = { columns: ['instantTime', 'completionTime'], filter: { instantTime: { $in: [...times] } } }
  for (const file of files) {
    for await (const batch of readBatches(
      storage,
      { path: storage.resolve(`${folder}/${file?.fileName}`) },
      () => choice,
    ))
      for (const row of batch) completions.set(String(row.instantTime), String(row.completionTime))
  }
  return completions
}
