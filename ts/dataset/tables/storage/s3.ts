import { textsOf } from '../../../io/s3/answers.js'
import { Bucket, type BucketOptions } from '../../../io/s3/bucket.js'
import type { Requester } from '../../../io/source.js'
import { listPages } from '../../list/s3-store.js'
import { downloadFile } from './download.js'
import type { FolderEntry, Place, SmallFile } from './place.js'

export function s3Place(location: string, options: BucketOptions): Place {
  const [bucket, key] = Bucket.of(location, options)
  const prefix = key === '' || key.endsWith('/') ? key : `${key}/`

  const read = (
    path: string,
    requester: Requester,
    admit?: (byteLength: number) => void,
  ): Promise<SmallFile | undefined> =>
    downloadFile(bucket.clientFor(prefix + path), requester, admit).catch(error =>
      error.code === 'NOT_FOUND' ? undefined : Promise.reject(error),
    )

  return {
    locationOf: path => bucket.locationOf(prefix + path),
    open: (path, requester) => bucket.open(prefix + path, requester),
    read,
    stat: read,
    async *list(folder, { signal }, after) {
      const start = folder === '' ? prefix : `${prefix}${folder}/`
      const query = { prefix: start, delimiter: '/', ...(after && { 'start-after': start + after }) }
      for await (const { text, keysIn } of listPages(bucket, query, signal)) {
        const [keys, sizes, dates] = [keysIn('Key'), textsOf(text, 'Size'), textsOf(text, 'LastModified')]
        const files = keys.map((found, index) => ({
          name: found.slice(start.length),
          isFolder: false,
          byteLength: sizes.length === keys.length ? Number(sizes[index]) : undefined,
          modified: dates.length === keys.length ? Date.parse(dates[index]) : undefined,
        }))
        const folders = keysIn('Prefix').map(found => ({ name: found.slice(start.length, -1), isFolder: true }))
        yield [...files, ...folders].filter(({ name }: FolderEntry) => name !== '' && !name.includes('/'))
      }
    },
  }
}
