// Finds jobs that contradict themselves.
import { Fault, KernelFault, MAX_OFFSET } from '../../backend/contract.js'
import type { EncodeJob } from '../../backend/encode-contract.js'
import { VARIABLE } from '../../codecs/values.js'
import { PhysicalType } from '../../format/enums.js'
import { Order, type Ordering } from '../../format/order.js'

const MAX_LEVEL = 255

function areValuesSound({ values: { count, bytes, offsets }, physicalType }: EncodeJob, width: number): boolean {
  if (physicalType === PhysicalType.BOOLEAN && bytes.subarray(0, count).some(byte => byte > 1)) return false
  if (width !== VARIABLE) return !offsets && width > 0 && width <= MAX_OFFSET && count * width <= bytes.length
  if (!offsets || offsets.length <= count || offsets[count] > bytes.length) return false
  return offsets.subarray(0, count + 1).every((offset, i) => offset >= (i === 0 ? 0 : offsets[i - 1]))
}

function suits({ order, bitWidth }: Ordering, width: number): boolean {
  const isWhole = bitWidth === 8 * width
  switch (order) {
    case Order.SIGNED:
    case Order.UNSIGNED:
      if (width === 4) return bitWidth > 0 && bitWidth <= 32
      return isWhole && (width === 8 || (width === 1 && order === Order.UNSIGNED))
    case Order.FLOAT:
      return isWhole && [2, 4, 8].includes(width)
    case Order.INT96:
      return width === 12
    default:
      return order === Order.BYTES || order === Order.DECIMAL
  }
}

export function checkJob(job: EncodeJob, width: number): void {
  const { values, picks, pageEnds, ordering } = job
  const [levelCount = 0, valueCount = 0] = pageEnds.subarray(-2)
  const areLevelsSound = (levels: Uint8Array | null, max: number): boolean =>
    max <= MAX_LEVEL && (!levels || (levels.length === levelCount && levels.every(level => level <= max)))
  const isSound =
    pageEnds.length % 2 === 0 &&
    pageEnds.every((end, word) => word < 2 || end >= pageEnds[word - 2]) &&
    pageEnds.every((end, word) => word % 2 === 1 || end - (pageEnds[word - 2] ?? 0) <= MAX_OFFSET) &&
    valueCount === (picks?.length ?? values.count) &&
    areLevelsSound(job.repetition, job.maxRepetition) &&
    areLevelsSound(job.definition, job.maxDefinition) &&
    areValuesSound(job, width) &&
    (!picks || picks.every(position => position < values.count)) &&
    (!ordering || suits(ordering, width))
  if (!isSound) throw new KernelFault(Fault.BAD_JOB)
}
