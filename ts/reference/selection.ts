import type { DecodeJob } from '../backend/contract.js'
import { countEqual, type Levels } from './levels.js'

/** The part of a page that a job asks for. */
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

  select(levels: Levels): Kept {
    const { skipRows, rowCount, selection, nesting } = this.#job
    const { repetition, definition } = levels
    let row = this.startedRows - skipRows
    const rowsStarting = countEqual(repetition, 0)
    this.startedRows += rowsStarting
    if (!selection && row >= 0 && row + rowsStarting <= rowCount && (this.#isKeeping || repetition[0] === 0)) {
      this.#isKeeping = true
      return { levels, positions: null }
    }

    const kept = { repetition: new Uint8Array(repetition.length), definition: new Uint8Array(repetition.length) }
    const positions = new Uint32Array(repetition.length)
    let [levelCount, valueCount, position] = [0, 0, 0]
    for (let i = 0; i < repetition.length; i++) {
      if (repetition[i] === 0) {
        this.#isKeeping = row >= 0 && row < rowCount && (!selection || ((selection[row >>> 3] >> (row & 7)) & 1) === 1)
        row++
      }
      const hasValue = definition[i] === nesting.length
      if (this.#isKeeping) {
        kept.repetition[levelCount] = repetition[i]
        kept.definition[levelCount++] = definition[i]
        if (hasValue) positions[valueCount++] = position
      }
      if (hasValue) position++
    }
    return {
      levels: { repetition: kept.repetition.slice(0, levelCount), definition: kept.definition.slice(0, levelCount) },
      positions: positions.subarray(0, valueCount),
    }
  }
}
