// A level of a pandas index that is a range, as a column, for rows that no longer stand where the range counts them.
import type { PrimitiveField } from '../../format/fields.js'
import type { FixedChunk } from '../../table/chunk.js'
import type { RowOrigin } from '../../table/origin.js'
import { withValidity } from '../../table/slice.js'
import {
  type IndexLevel,
  isDefaultIndex,
  type NewLevel,
  type PandasFile,
  pandasMetadataOf,
  type RangeIndex,
} from './pandas.js'

const levelsOfFiles = new WeakMap<PandasFile, IndexLevel[]>()

function levelsOf(footer: PandasFile): IndexLevel[] {
  const levels = levelsOfFiles.get(footer) ?? pandasMetadataOf(footer)?.index_columns ?? []
  levelsOfFiles.set(footer, levels)
  return levels
}

type ExactRange = RangeIndex & Record<'start' | 'stop' | 'step', bigint>

/** As pandas does, this passes over a range that has another length than the file. */
function rangeOf(footer: PandasFile, level: number): ExactRange | undefined {
  const range = levelsOf(footer).at(level)
  if (typeof range !== 'object' || range.kind !== 'range') return undefined
  const bounds = [range.start, range.stop, range.step]
  if (!bounds.every(bound => typeof bound === 'bigint' || Number.isInteger(bound))) return undefined
  const [start, stop, step] = bounds.map(BigInt)
  if (step === 0n) return undefined
  const length = (stop - start + step - (step > 0n ? 1n : -1n)) / step
  return Math.max(Number(length), 0) === footer.rowCount ? { ...range, start, stop, step } : undefined
}

function hasLabels(footer: PandasFile, level: number): boolean {
  const range = rangeOf(footer, level)
  return !!range && (!isDefaultIndex(range) || levelsOf(footer).length > 1)
}

export const indexField = (name: string): PrimitiveField => ({
  name,
  nullable: true,
  type: 'int64',
  physicalType: 'INT64',
})

/** With `run`, the new file has just these consecutive rows of the one source, in their order. */
export function planIndex(footers: PandasFile[], run?: { firstRow: number; rowCount: number }): NewLevel[] {
  const levelCount = footers.reduce((most, footer) => Math.max(most, levelsOf(footer).length), 0)
  return Array.from({ length: levelCount }).flatMap((_, level): NewLevel[] => {
    const labelled = footers.find(footer => hasLabels(footer, level))
    const range = rangeOf(labelled ?? footers[0], level)
    if (range && run) {
      const start = labelled ? range.start + BigInt(run.firstRow) * range.step : 0n
      return [{ level, range: { ...range, start, stop: start + BigInt(run.rowCount) * range.step } }]
    }
    const stored = footers.map(footer => levelsOf(footer).at(level)).find(entry => typeof entry === 'string')
    // Files that have the level as a column of integers need the ranges of the others to be one too.
    const source = labelled ?? (stored === undefined ? undefined : footers.find(footer => rangeOf(footer, level)))
    if (!source) return []
    const named = rangeOf(source, level) as RangeIndex
    const isNameFree = named.name != null && !source.schema.fields.some(field => field.name === String(named.name))
    const column = isNameFree ? String(named.name) : `__index_level_${level}__`
    const isTaken = ({ schema }: PandasFile): boolean =>
      schema.fields.some(field => field.name === column && field.type !== 'int64')
    return footers.some(isTaken) ? [] : [{ level, range: named, column }]
  })
}

/** For rows of several files. A row whose file has no range keeps its `stored` label, or has none. */
function mixedLabels(footers: PandasFile[], numbers: Float64Array, level: number, stored?: FixedChunk): FixedChunk {
  const ranges = footers.map(footer => rangeOf(footer, level))
  const starts = [0]
  for (const { rowCount } of footers) starts.push(starts[starts.length - 1] + rowCount)
  const values = new BigInt64Array(numbers.length)
  const validity = new Uint8Array(Math.ceil(numbers.length / 8))
  for (const [row, number] of numbers.entries()) {
    let file = 0
    for (let end = footers.length; file + 1 < end; ) {
      const middle = (file + end) >> 1
      if (starts[middle] <= number) file = middle
      else end = middle
    }
    const range = ranges[file]
    if (range) values[row] = range.start + BigInt(number - starts[file]) * range.step
    else if (stored && (!stored.validity || (stored.validity[row >> 3] >> (row & 7)) & 1))
      values[row] = (stored.values as BigInt64Array)[row]
    else continue
    validity[row >> 3] |= 1 << (row & 7)
  }
  return { layout: 'fixed', ...withValidity(numbers.length, validity), values, stride: 1 }
}

/** The labels of a batch. `stored` is the column as it was read, where some of the files have it already. */
export function labelsOf(origin: RowOrigin, level: number, stored: FixedChunk | undefined): FixedChunk {
  const { rowCount, footers } = origin
  if (footers) return mixedLabels(footers, origin.rowNumbers(0, rowCount), level, stored)
  const range = rangeOf(origin.footer, level)
  if (stored && !range) return stored
  const values = new BigInt64Array(rowCount)
  if (range) {
    const numbers = origin.rowNumbers(0, rowCount)
    for (let row = 0; row < rowCount; row++) values[row] = range.start + BigInt(numbers[row]) * range.step
  }
  const validity = range ? null : new Uint8Array(Math.ceil(rowCount / 8))
  return { layout: 'fixed', ...withValidity(rowCount, validity), values, stride: 1 }
}
