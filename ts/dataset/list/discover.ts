// From what a user names to the files that it stands for.

import { folders } from '#folders'
import type { Footer } from '../../format/footer.js'
import { isUrl, withoutSecrets } from '../../io/location.js'
import { isS3, s3Text } from '../../io/s3/options.js'
import type { Requester, Source } from '../../io/source.js'
import { openSource } from '../../platform/open-source.js'
import { loadFooter } from '../../read/file/load-footer.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { ParquetError, placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import type { Member } from './member.js'
import { partitionsOf, sharedPartitionsOf } from './partitions.js'
import {
  checkInside,
  LOG_FILE,
  RECORD_FILE,
  type Store,
  type StoredFile,
  SUMMARY_FILE,
  TableMet,
  TYPES_FILE,
} from './store.js'

const loadPicomatch = lazy(async () => (await import('./picomatch.js')).picomatch)
const loadS3 = lazy(() => import('./s3-store.js'))

export interface Found {
  name: string | undefined
  members: Member[]
  /** The text of the file that records the partitions' types. */
  types?: string
}

export async function pathOf(location: string | URL): Promise<string> {
  const text = isS3(location) ? s3Text(location) : String(location)
  return /^file:/i.test(text) && folders ? (await folders()).toPath(new URL(text)) : text
}

export async function openStore(
  location: string | URL,
  options: Pick<ResolvedOptions, 's3' | 'fetch'>,
): Promise<Store> {
  const root = await pathOf(location)
  if (isS3(root)) return (await loadS3()).s3Store(root, options)
  if (folders && !isUrl(root)) return (await folders()).folderStore(root)
  throw new ParquetError(
    'UNSUPPORTED',
    'Only a local folder or an s3:// prefix can be listed or written. For other files pass a list.',
  )
}

/** Digits count as numbers, so that part-2 comes before part-10. */
export function inOrder<File extends Pick<StoredFile, 'path'>>(files: File[]): File[] {
  const keyed = files.map(file => ({
    file,
    key: `${file.path.replace(/\d+/g, digits => digits.padStart(20, '0'))}\0${file.path}`,
  }))
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ file }) => file)
}

export const memberOf = ({ path, location, open }: StoredFile, above = ''): Member => ({
  name: location,
  location,
  partition: sharedPartitionsOf(above + path),
  open,
  isListed: true,
})

function listedMember(source: Source, index: number, options: ResolvedOptions): Member {
  const isNamed = typeof source === 'string' || source instanceof URL
  const text = isNamed ? String(source) : ''
  const isWeb = isUrl(text) && !isS3(text) && URL.canParse(text)
  // A web address escapes the name of a folder once more.
  const path = isWeb ? new URL(text).pathname.replaceAll('%25', '%').replace(/%3D/i, '=') : text.replaceAll('\\', '/')
  return {
    name: withoutSecrets(text) || `source ${index}`,
    location: isNamed ? text : undefined,
    partition: partitionsOf(path, true),
    open: requester => openMember(source, options, requester),
  }
}

export async function openMember(
  source: Source,
  options: ResolvedOptions,
  requester: Requester,
): ReturnType<Member['open']> {
  const path = typeof source === 'string' || source instanceof URL ? await pathOf(source) : undefined
  return path !== undefined && folders && !isUrl(path)
    ? (await folders()).openReopenable(path)
    : openSource(source, options, requester)
}

function summarisedFiles(footer: Footer, source: string): Map<string, number[]> {
  const rowGroupsByPath = new Map<string, number[]>()
  for (const rowGroup of footer.rowGroups.keys()) {
    const path = checkInside(footer.rawChunk(rowGroup, footer.leaves[0]).filePath ?? '', source)
    if (!rowGroupsByPath.get(path)?.push(rowGroup)) rowGroupsByPath.set(path, [rowGroup])
  }
  return rowGroupsByPath
}

async function fromSummary(path: string, options: ResolvedOptions, requester: Requester): Promise<Found> {
  const root = path.slice(0, -SUMMARY_FILE.length) || '.'
  const store = await openStore(root, options)
  const source = await openSource(path, options, requester).catch(async error => {
    // A change of ours removes the summary that it would leave stale.
    const traces = error.code === 'NOT_FOUND' ? [LOG_FILE, RECORD_FILE] : []
    for (const name of traces) if ((await store.readText(name, requester.signal)) !== undefined) return undefined
    throw error
  })
  if (!source) return fromStore(root, undefined, options, requester)
  const footer = await loadFooter(source, requester, { limits: options.limits }).finally(() => source.close())
  const members = Array.from(summarisedFiles(footer, path), ([file, rowGroups]) => ({
    ...memberOf(store.file(file)),
    isListed: false,
    summary: { footer, rowGroups },
  }))
  footer.isSummary = true
  return { name: path, members, types: await store.readText(TYPES_FILE, requester.signal) }
}

/** The partition folders that `root` itself ends in. */
const partitionsAbove = (root: string): string => /(^|\/)([^/]+=[^/]*\/+)+$/.exec(`${root}/`)?.[0] ?? ''

async function fromStore(
  root: string,
  glob: string | undefined,
  options: ResolvedOptions,
  { signal }: Requester,
): Promise<Found> {
  const store = await openStore(root, options)
  const files = await store.list(signal).catch(error => {
    // A pattern would choose among a table's files.
    throw glob && error instanceof TableMet ? placed(error, {}) : error
  })
  // After the listing, so that the types are no older than the files.
  const types = await store.readText(TYPES_FILE, signal)
  if (!glob) return { name: store.name, members: inOrder(files).map(file => memberOf(file)), types }
  // A pattern that matches a folder takes in its files, and the partitions that it starts in count too.
  const matches = (await loadPicomatch())([glob, `${glob}/**`])
  const above = partitionsAbove(root)
  return {
    name: `${store.name}/${glob}`,
    members: inOrder(files.filter(file => matches(file.path))).map(file => memberOf(file, above)),
    types,
  }
}

/** A local folder in a list stands for its files. */
async function fromList(sources: readonly Source[], options: ResolvedOptions, { signal }: Requester): Promise<Found> {
  const local = await folders?.()
  const membersOf = async (source: Source, index: number): Promise<Member[]> => {
    const path = typeof source === 'string' || source instanceof URL ? await pathOf(source) : undefined
    if (!path || isUrl(path) || (await local?.kindOfPath(path)) !== 'folder')
      return [listedMember(source, index, options)]
    const files = await (await openStore(path, options)).list(signal)
    return inOrder(files).map(file => memberOf(file, partitionsAbove(path.replaceAll('\\', '/'))))
  }
  return { name: undefined, members: (await settleAll(sources.map(membersOf))).flat() }
}

/** The folders that it starts with are no part of a pattern if they exist, as `C:/` and `Program Files (x86)` may. */
export async function scanLocalPattern(text: string): Promise<{ base: string; glob: string; isGlob: boolean }> {
  const [pattern, local] = [text.replaceAll('\\', '/'), await folders?.()]
  let start = 0
  for (const { index } of pattern.matchAll(/\//g))
    if ((await local?.kindOfPath(pattern.slice(0, index + 1))) === 'folder') start = index + 1
  // With a step before it, a leading `!` does not negate the rest.
  const { base, glob, isGlob } = (await loadPicomatch()).scan(`_/${pattern.slice(start)}`)
  return { base: pattern.slice(0, start) + base.slice(2), glob, isGlob }
}

export async function discover(
  input: string | URL | readonly Source[],
  options: ResolvedOptions,
  requester: Requester,
): Promise<Found> {
  if (typeof input !== 'string' && !(input instanceof URL)) return fromList(input, options, requester)
  const text = await pathOf(input)
  const asFile = (): Found => ({ name: undefined, members: [{ ...listedMember(text, 0, options), partition: [] }] })
  if (!isS3(text) && (isUrl(text) || !folders)) return asFile()
  if (/(^|[\\/])_metadata$/.test(text)) return fromSummary(text, options, requester)
  // What exists under this very name is no pattern, whatever its characters.
  const kind = isS3(text) ? undefined : await (await folders?.())?.kindOfPath(text)
  if (kind === 'file') return asFile()
  if (kind === 'folder') return fromStore(text, undefined, options, requester)
  const [, scheme = '', rest] = /^(s3:\/\/)?(.*)$/is.exec(text) as string[]
  const { base, glob, isGlob } = scheme ? (await loadPicomatch()).scan(rest) : await scanLocalPattern(rest)
  const byPattern = (): Promise<Found> => fromStore(scheme + (base || '.'), glob, options, requester)
  if (isGlob && !scheme) return byPattern()
  const found = await fromStore(text, undefined, options, requester)
  if (isGlob && found.members.length === 0) return byPattern()
  return scheme && found.members.length === 0 && !text.endsWith('/') ? asFile() : found
}
