// Which metadata file is the table's present state, where no catalog says so.
import { ParquetError, quote } from '../../../support/errors.js'
import { settleAll } from '../../../support/promises.js'
import type { TableStorage } from '../storage/storage.js'
import { type Metadata, readMetadata } from './metadata.js'

const ENDINGS = ['.metadata.json', '.gz.metadata.json', '.metadata.json.gz']
const ENDING = /(\.gz)?\.metadata\.json(\.gz)?$/
/** How a table without a catalog numbers its metadata files, and how a catalog does. */
const NUMBERINGS = [/^v(\d+)$/, /^(\d{1,7})(?:-|$)/]
const MAX_VERSION = 2 ** 31

const stemOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1).replace(ENDING, '')
const pathOf = (name: string): string => `metadata/${name}`
const ADVICE = "Open the metadata file that the table's catalog names."

function ambiguous(names: string[], why: string): ParquetError {
  const [first, second] = names.toSorted().map(name => quote(name))
  return new ParquetError('CORRUPT_METADATA', `The metadata files ${first} and ${second} ${why}. ${ADVICE}`)
}

/** The name of the file that the hint stands for, without its ending. */
async function readHint(storage: TableStorage): Promise<string | undefined> {
  const hint = await storage.readIfPresent(pathOf('version-hint.text'))
  const stem = stemOf(new TextDecoder().decode(hint?.bytes).trim())
  return /^\d+$/.test(stem) ? `v${Number(stem)}` : /^[\w.-]{1,200}$/.test(stem) ? stem : undefined
}

/** The names that claim each version, the newest first. */
function byVersion(names: string[], numbering: RegExp): string[][] {
  const claims = new Map<number, string[]>()
  for (const name of names) {
    const version = Number(numbering.exec(stemOf(name))?.[1])
    if (version >= 0 && !claims.get(version)?.push(name)) claims.set(version, [name])
  }
  return [...claims].sort(([a], [b]) => b - a).map(([, claimants]) => claimants)
}

async function newestOf(storage: TableStorage, versions: string[][], hint: string | undefined): Promise<Metadata> {
  const hinted = versions[0].filter(name => stemOf(name) === hint)
  if (hinted.length === 1) return readMetadata(storage, pathOf(hinted[0]))
  if (versions[0].length > 1) throw ambiguous(versions[0], 'claim the same version')
  // A table that is dropped and made again counts from the start, so the highest number may be of the dropped one.
  const rivals = versions.find(names => names.length > 1) ?? []
  const [newest, ...others] = await settleAll(
    [versions[0][0], ...rivals].map(name => readMetadata(storage, pathOf(name))),
  )
  if (new Set(others.flatMap(({ json }) => json['table-uuid'] ?? [])).size > 1)
    throw ambiguous(rivals, 'belong to different tables')
  return newest
}

async function byListing(storage: TableStorage): Promise<Metadata> {
  const [entries, hint] = await Promise.all([storage.list('metadata'), readHint(storage)])
  const names = entries.map(({ name }) => name).filter(name => ENDING.test(name) && !name.startsWith('.'))
  const series = NUMBERINGS.map(numbering => byVersion(names, numbering)).filter(versions => versions.length > 0)
  const hinted = names.find(name => stemOf(name) === hint)
  if (hinted && !NUMBERINGS.some(numbering => numbering.test(stemOf(hinted))))
    return readMetadata(storage, pathOf(hinted))
  if (names.length === 1) return readMetadata(storage, pathOf(names[0]))
  if (series.length === 0)
    throw new ParquetError('NOT_FOUND', `The Iceberg table has no metadata file with a version number. ${ADVICE}`)
  const candidates = await settleAll(series.map(versions => newestOf(storage, versions, hint)))
  // A table that joins a catalog starts a new series of numbers, whose log names a file of the old one.
  const follows = ({ json }: Metadata, { path }: Metadata): boolean =>
    !!json['metadata-log']?.some(entry => stemOf(entry['metadata-file']) === stemOf(path))
  const newest = candidates.find(one => candidates.every(other => one === other || follows(one, other)))
  if (newest) return newest
  throw ambiguous(
    candidates.map(({ path }) => path),
    'are each the last of a series',
  )
}

async function probe(storage: TableStorage, stem: string): Promise<string[]> {
  const found = await settleAll(ENDINGS.map(ending => storage.stat(pathOf(stem + ending))))
  return ENDINGS.filter((_, index) => found[index]).map(ending => stem + ending)
}

/** Versions follow each other without gaps, so the last is found by steps that double, and then halve. */
async function byProbing(storage: TableStorage): Promise<Metadata> {
  const start = (await readHint(storage)) ?? 'v1'
  let names = await probe(storage, start)
  if (names.length === 0)
    throw new ParquetError('NOT_FOUND', `Without a listing, the Iceberg table's metadata cannot be found. ${ADVICE}`)
  let present = Number(NUMBERINGS[0].exec(start)?.[1])
  for (let step = 1, absent = MAX_VERSION; present + 1 < absent; step *= 2) {
    const version = Math.min(present + step, Math.floor((present + absent) / 2))
    const found = await probe(storage, `v${version}`)
    if (found.length > 0) [present, names] = [version, found]
    else absent = version
  }
  return newestOf(storage, [names], undefined)
}

/** A hint is written after its commit, and may lag behind. */
export const newestMetadata = (storage: TableStorage): Promise<Metadata> =>
  storage.canList ? byListing(storage) : byProbing(storage)
