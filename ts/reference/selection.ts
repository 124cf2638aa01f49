import type { DecodeJob } from '../backend/contract.js'
import { Scratch } from '../codecs/scratch.js'
import { bitAt, countBits, sliceBits } from '../format/bitmap.js'
import { countEqual, type Levels } from './levels.js'

const scratch = new Scratch()

/** The part of a page that a job asks for. Good until the next page. */
export interface Kept {
  levels: Levels
  /** Positions among the page's values that are not null, or null for all of them. */
  positions: Uint32Array | null
}

/** Follows a job's rows through its pages. */
export class RowSelector {
  startedRows = 0
  readonly #job: DecodeJob
  /** Whether the row that is open at the end of the last page was asked for. */
  #isKeeping = false

  constructor(job: DecodeJob) {
    this.#job = job
  }

  dropOpenRow(): void {
    this.#isKeeping = false
  }

  /** How many of the next `count` rows are asked for. */
  countWanted(count: number): number {
    const { skipRows, rowCount, selection } = this.#job
    const start = Math.max(this.startedRows - skipRows, 0)
    const end = Math.min(this.startedRows - skipRows + count, rowCount)
    if (start >= end) return 0
    return selection ? countBits(sliceBits(selection, start, end)) : end - start
  }

  /** Thins the arrays of `levels` in place. */
  select(levels: Levels): Kept {
    const { repetition } = levels
    const rowsStarting = repetition ? countEqual(repetition, 0) : levels.count
    const isWhole = this.countWanted(rowsStarting) === rowsStarting && (this.#isKeeping || !repetition?.[0])
    const kept = isWhole ? { levels, positions: null } : this.#thin(levels)
    this.#isKeeping ||= isWhole
    this.startedRows += rowsStarting
    return kept
  }

  #thin({ count, repetition, definition }: Levels): Kept {
    const { skipRows, rowCount, selection } = this.#job
    const maxDefinition = this.#job.nesting.length
    const positions = scratch.words(count)
    let row = this.startedRows - skipRows
    let levelCount = 0
    let valueCount = 0
    for (let i = 0, position = 0; i < count; i++) {
      if (!repetition || repetition[i] === 0) {
        this.#isKeeping = row >= 0 && row < rowCount && (!selection || bitAt(selection, row) === 1)
        row++
      }
      const hasValue = !definition || definition[i] === maxDefinition
      if (this.#isKeeping) {
        if (repetition) repetition[levelCount] = repetition[i]
        if (definition) definition[levelCount] = definition[i]
        levelCount++
        if (hasValue) positions[valueCount++] = position
      }
      if (hasValue) position++
    }
    const kept = (levels: Uint8Array | null) => levels?.subarray(0, levelCount) ?? null
    return {
      levels: { count: levelCount, repetition: kept(repetition), definition: kept(definition) },
      positions: positions.subarray(0, valueCount),
    }
  }
}
