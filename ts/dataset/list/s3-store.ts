import { failureOf, isRefusal, textsOf } from '../../io/s3/answers.js'
import { Bucket, type BucketOptions } from '../../io/s3/bucket.js'
import { bucketSink } from '../../io/s3/sink.js'
import { ParquetError } from '../../support/errors.js'
import { settleAll } from '../../support/promises.js'
import { isHash } from '../journal/hash.js'
import {
  isHidden,
  isHudiPartitionMark,
  MARK_FOLDER,
  refuseHudiPartition,
  refuseTableFormat,
  type Store,
  type StoredFile,
  SUMMARY_FILE,
  type Transaction,
} from './store.js'

const PAGES_BEFORE_PROBE = 4

/** The answers to a listing. `keysIn` gives the unescaped texts of an element. */
export async function* listPages(
  bucket: Bucket,
  asked: { prefix: string } & Record<string, string>,
  signal: AbortSignal | undefined,
): AsyncGenerator<{ text: string; keysIn(element: string): string[] }> {
  const tokens = new Set<string>()
  for (let token: string | undefined; ; ) {
    const query = { 'list-type': '2', 'encoding-type': 'url', ...asked, ...(token && { 'continuation-token': token }) }
    const { text } = await bucket.call('', { method: 'GET', query, signal, expectsXml: true })
    const isEscaped = textsOf(text, 'EncodingType')[0] === 'url'
    const keyOf = (key: string): string => (isEscaped ? decodeURIComponent(key.replaceAll('+', ' ')) : key)
    yield { text, keysIn: element => textsOf(text, element).map(keyOf) }
    const [isTruncated] = textsOf(text, 'IsTruncated')
    if (isTruncated === 'false') return
    const [next] = textsOf(text, 'NextContinuationToken')
    if (!next || tokens.has(next))
      throw new ParquetError('HTTP', 'The server did not answer as ListObjectsV2 asks, so files could be missed.', {
        source: bucket.locationOf(asked.prefix),
      })
    token = next
    tokens.add(next)
  }
}

/** Each page has the ETag of each key. */
async function* listKeys(
  bucket: Bucket,
  prefix: string,
  signal: AbortSignal | undefined,
): AsyncGenerator<Map<string, string | undefined>> {
  for await (const { text, keysIn } of listPages(bucket, { prefix }, signal)) {
    const [keys, tags] = [keysIn('Key'), textsOf(text, 'ETag')]
    yield new Map(keys.map((key, index) => [key, tags.length === keys.length ? tags[index] : undefined]))
  }
}

/** Without the right to list the whole bucket, S3 answers 403 for an absent key, as it does for a forbidden one. */
async function readIfPresent(
  bucket: Bucket,
  key: string,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const read = (mayBeRefused: boolean): Promise<string | undefined> =>
    bucket.call(key, { method: 'GET', signal, mayBeRefused }).then(({ text }) => text, unlessNotFound)
  try {
    return await read(true)
  } catch (error) {
    if (!isRefusal(failureOf(error as Error).status)) throw error
  }
  // A key comes first among those that start with it.
  const firstPage = await listKeys(bucket, key, signal).next().catch(unlessDenied)
  if (!firstPage) return read(false).catch(unlessDenied)
  return firstPage.value.has(key) ? read(false) : undefined
}

function unlessDenied(error: ParquetError): undefined {
  const { status, code = 'AccessDenied' } = failureOf(error)
  if (status !== 403 || code !== 'AccessDenied') throw error
}

const unlessNotFound = (error: ParquetError): Promise<never> | undefined =>
  error.code === 'NOT_FOUND' ? undefined : Promise.reject(error)

/**
 * S3 cannot rename, so each file appears as it is finished, and a failed write removes its own. Of two writes at once, the
 * later to commit sees the files of the other.
 */
function beginInBucket(bucket: Bucket, prefix: string, file: Store['file'], listed: Map<string, unknown>): Transaction {
  let uncommitted: string[] = []
  const remove = (path: string): Promise<unknown> => bucket.call(prefix + path, { method: 'DELETE' })
  return {
    async create(path) {
      uncommitted.push(path)
      return bucketSink(bucket, prefix + path)
    },
    created: file,
    writeText: async (path, body) => void (await bucket.call(prefix + path, { method: 'PUT', body })),
    async writeMark(name) {
      const folder = `${MARK_FOLDER}/`
      const old = [...listed.keys()].filter(path => path.startsWith(folder) && isHash(path.slice(folder.length)))
      await settleAll(old.map(remove))
      await bucket.call(prefix + folder + name, { method: 'PUT', body: '' })
    },
    async commit(decide) {
      const replaced = await decide()
      if (uncommitted.length + replaced.length > 0 && listed.has(SUMMARY_FILE))
        await remove(SUMMARY_FILE).catch(unlessNotFound)
      uncommitted = []
      await settleAll(replaced.map(({ path }) => remove(path)))
    },
    end: async () => void (await Promise.allSettled(uncommitted.map(remove))),
  }
}

export function s3Store(location: string, options: BucketOptions): Store {
  const [bucket, key] = Bucket.of(location, options)
  const prefix = key === '' || key.endsWith('/') ? key : `${key}/`
  const name = bucket.locationOf(prefix).slice(0, -1)
  /** Of all that listings have met. */
  const tags = new Map<string, string | undefined>()
  const file = (path: string): StoredFile => ({
    path,
    location: bucket.locationOf(prefix + path),
    open: requester => bucket.open(prefix + path, requester),
  })

  const refuseTableAt = async (above: string, signal: AbortSignal | undefined): Promise<void> => {
    // A catalog's metadata files sort before Iceberg's manifests, and those of a table without one after them.
    const firstPages = ['_delta_log/', '.hoodie/', 'metadata/', 'metadata/v'].map(marker =>
      listKeys(bucket, above + marker, signal).next(),
    )
    // The right to list may end at the prefix.
    for (const page of await Promise.allSettled(firstPages)) {
      for (const found of page.status === 'fulfilled' ? page.value.value.keys() : [])
        refuseTableFormat(found.slice(above.length), name, above === prefix)
    }
  }

  return {
    name,
    file,
    async refuseTableAbove(signal) {
      const starts = Array.from(prefix.matchAll(/[^/]*\//g), ({ index }) => prefix.slice(0, index))
      await settleAll(starts.map(above => refuseTableAt(above, signal)))
    },
    async list(signal, most = Number.POSITIVE_INFINITY) {
      // The files of a table can be reached through its `data` folder, a partition, or one of Delta's random prefixes too.
      const above = prefix.replace(/(?<=^|\/)(\w\w\/|(data\/)?([^/]+=[^/]*\/)*)$/, '')
      if (above !== prefix) await refuseTableAt(above, signal)
      let [pageCount, isHudiPartition] = [0, false]
      const files: StoredFile[] = []
      for await (const keys of listKeys(bucket, prefix, signal)) {
        for (const [found, tag] of keys) {
          const path = found.slice(prefix.length)
          tags.set(path, tag)
          refuseTableFormat(path, name)
          isHudiPartition ||= isHudiPartitionMark(path)
          if (path !== '' && !path.endsWith('/') && !path.split('/').some(isHidden)) files.push(file(path))
        }
        if (files.length >= most) {
          // A Delta log that sorts after this page must not be missed.
          if (([...keys.keys()].at(-1) as string) < `${prefix}_delta_log/`) await refuseTableAt(prefix, signal)
          break
        }
        // A table's log may sort after millions of data files.
        if (++pageCount === PAGES_BEFORE_PROBE) await refuseTableAt(prefix, signal)
      }
      if (isHudiPartition) refuseHudiPartition(name)
      return files
    },
    readText: (path, signal) => readIfPresent(bucket, prefix + path, signal),
    versionOf: async path => tags.get(path),
    begin: async () => beginInBucket(bucket, prefix, file, tags),
  }
}
