// From repetition and definition levels to Arrow's validity bitmaps and list offsets.
// An entry has a slot at some depth of lists if it repeats no deeper, and its definition reaches that depth's slot level.
import type { DecodedLevel } from '../backend/contract.js'
import { emptyBitmap } from '../format/bitmap.js'
import { Repetition } from '../format/enums.js'
import { countEqual, type Levels } from './levels.js'
import { ValueBuilder } from './values.js'

/** The slots at one depth of lists. */
interface Slots {
  depth: number
  level: number
  count: number
}

/** 1 or 0, without a branch that levels would keep mispredicting. */
const isAtLeast = (a: number, b: number): number => (b - a - 1) >>> 31

/** A bit for each slot, set if its definition reaches `level`. */
function markSlots(repetition: Uint8Array | null, definition: Uint8Array, slots: Slots, level: number): Uint8Array {
  const { depth, level: slotLevel, count } = slots
  const bitmap = emptyBitmap(count)
  for (let i = 0, slot = 0; slot < count; i++) {
    const isSlot = repetition ? isAtLeast(depth, repetition[i]) & isAtLeast(definition[i], slotLevel) : 1
    bitmap[slot >>> 3] |= (isSlot & isAtLeast(definition[i], level)) << (slot & 7)
    slot += isSlot
  }
  return bitmap
}

function listOffsets(repetition: Uint8Array, definition: Uint8Array, slots: Slots, elementLevel: number): Int32Array {
  const { depth, level: slotLevel, count } = slots
  const offsets = new Int32Array(count + 1)
  let slot = 0
  let elementCount = 0
  for (let i = 0; i < definition.length; i++) {
    // Overwritten until an entry takes the slot.
    offsets[slot] = elementCount
    slot += isAtLeast(depth, repetition[i]) & isAtLeast(definition[i], slotLevel)
    elementCount += isAtLeast(depth + 1, repetition[i]) & isAtLeast(definition[i], elementLevel)
  }
  offsets[count] = elementCount
  return offsets
}

/** Collects the levels of a job's rows, which have passed `checkRepetitions`. */
export class Assembler {
  readonly #nesting: Uint8Array
  readonly #repetition: ValueBuilder
  /** Ends with the last page that had definition levels. */
  readonly #definition: ValueBuilder
  #levelCount = 0

  constructor(nesting: Uint8Array, expectedCount: number) {
    this.#nesting = nesting
    this.#repetition = new ValueBuilder(1, expectedCount)
    this.#definition = new ValueBuilder(1, expectedCount)
  }

  add({ count, repetition, definition }: Levels): void {
    if (repetition) this.#repetition.extend(count).set(repetition)
    if (definition) {
      this.#catchUp()
      this.#definition.extend(count).set(definition)
    }
    this.#levelCount += count
  }

  #catchUp(): void {
    this.#definition.extend(this.#levelCount - this.#definition.count).fill(this.#nesting.length)
  }

  finish(): DecodedLevel[] {
    if (this.#definition.count > 0) this.#catchUp()
    const definition = this.#definition.items
    const repetition = this.#nesting.includes(Repetition.REPEATED) ? this.#repetition.items : null
    let slots: Slots = { depth: 0, level: 0, count: repetition ? countEqual(repetition, 0) : this.#levelCount }
    let nullCount = 0
    return Array.from(this.#nesting, (kind, index): DecodedLevel => {
      const slotCount = slots.count
      if (repetition && kind === Repetition.REPEATED) {
        const offsets = listOffsets(repetition, definition, slots, index + 1)
        slots = { depth: slots.depth + 1, level: index + 1, count: offsets[slotCount] }
        nullCount = 0
        return { slotCount, nullCount, validity: null, offsets }
      }
      // An entry that ends here cannot repeat any deeper, so it has a slot.
      nullCount += countEqual(definition, index)
      const validity = nullCount > 0 ? markSlots(repetition, definition, slots, index + 1) : null
      return { slotCount, nullCount, validity, offsets: null }
    })
  }
}
