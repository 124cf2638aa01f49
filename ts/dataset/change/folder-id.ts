import type { PrimitiveField } from '../../format/fields.js'
import { partitionId, partitionsOf } from '../list/partitions.js'

/** Equal for two files whose folders stand for the same partition, however each spells its values. */
export function folderIdOf(path: string, keys: PrimitiveField[]): string {
  const steps = path
    .split('/')
    .slice(0, -1)
    .map(step => (step.indexOf('=') > 0 ? '=' : step))
  return `${steps.join('/')}/${partitionId(partitionsOf(path), keys)}`
}
