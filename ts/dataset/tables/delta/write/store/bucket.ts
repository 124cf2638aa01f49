import { failureOf, textsOf } from '../../../../../io/s3/answers.js'
import { Bucket, type BucketOptions } from '../../../../../io/s3/bucket.js'
import { bucketSink } from '../../../../../io/s3/sink.js'
import { ParquetError } from '../../../../../support/errors.js'
import { ignore } from '../../../../../support/promises.js'
import { listPages } from '../../../../list/s3-store.js'
import type { ObjectStore } from './objects.js'

const PRECONDITION_FAILED = 412
/** Another conditional write of the key is under way. */
const CONFLICT = 409
const NOT_IMPLEMENTED = 501

const foldersOf = (path: string): string[] => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))

export function bucketObjects(location: string, options: BucketOptions): ObjectStore {
  const [bucket, key] = Bucket.of(location, options)
  const prefix = key === '' || key.endsWith('/') ? key : `${key}/`

  async function putIfAbsent(path: string, body: string, signal?: AbortSignal): Promise<boolean> {
    try {
      await bucket.call(prefix + path, { method: 'PUT', body, signal, headers: { 'if-none-match': '*' } })
      return true
    } catch (error) {
      const { status } = failureOf(error as Error)
      if (status === PRECONDITION_FAILED || status === CONFLICT) return false
      throw error
    }
  }

  async function remove(path: string): Promise<void> {
    await bucket.call(prefix + path, { method: 'DELETE' }).catch(error => {
      if (error.code !== 'NOT_FOUND') throw error
    })
  }

  return {
    isRemote: true,
    /** Some servers take no notice of the condition, which only a write to a key that is taken can show. */
    async checkExclusive(signal) {
      const probe = `.probe.${crypto.randomUUID()}.tmp`
      try {
        await putIfAbsent(probe, 'first', signal)
        if (!(await putIfAbsent(probe, 'second', signal))) return
      } catch (error) {
        if (failureOf(error as Error).status !== NOT_IMPLEMENTED) throw error
      } finally {
        await remove(probe).catch(ignore)
      }
      const reason =
        'This server does not honour If-None-Match, without which one Delta commit could overwrite another.'
      throw new ParquetError('UNSUPPORTED', reason)
    },
    create: async path => bucketSink(bucket, prefix + path),
    putIfAbsent,
    remove,
    async *list(isEntered, signal) {
      for await (const { text, keysIn } of listPages(bucket, { prefix }, signal)) {
        const [keys, sizes, dates] = [keysIn('Key'), textsOf(text, 'Size'), textsOf(text, 'LastModified')]
        for (const [index, found] of keys.entries()) {
          const path = found.slice(prefix.length)
          if (path === '' || path.endsWith('/') || !foldersOf(path).every(isEntered)) continue
          const modified = dates.length === keys.length ? Date.parse(dates[index]) : Number.NaN
          yield { path, byteLength: Number(sizes[index] ?? 0), modified }
        }
      }
    },
  }
}
