// The paths of new files. None is ever used twice.
import { type PartitionText, placeOf } from '../list/partitions.js'

/** From a file's partition, and how many files its write has begun before it. */
export type Namer = (partition: PartitionText, index: number) => string

const PLACEHOLDER_END = '.no-rows.parquet'

const randomId = (): string => crypto.randomUUID().slice(-12)

/** Names sort by time, and differ between writers. With `folder`, the files go there and not into that of their partition. */
export function newNames(folder?: string): Namer {
  const stem = `part-${new Date().toISOString().replace(/\D/g, '')}-${randomId()}`
  return (partition, index) => {
    const place = placeOf(partition)
    return `${folder ?? place.folder}${stem}-${String(index).padStart(5, '0')}${place.mark}.parquet`
  }
}

/** It sorts where the old file did, so that the rows keep their order. */
export const successorOf = (path: string): string =>
  `${path.replace(/(\.r[\da-f]{12})?(\.parquet)?$/, '')}.r${randomId()}.parquet`

/** Of the file that keeps the columns of a dataset without rows. Null keys show no value that was deleted. */
export const placeholderName = (keys: string[]): string =>
  newNames()(
    keys.map(key => [key, null]),
    0,
  ).replace(/\.parquet$/, PLACEHOLDER_END)

export const isPlaceholder = ({ path }: { path: string }): boolean => path.endsWith(PLACEHOLDER_END)
