// The operands of a long `$in`. Sorting them into cuts would hold the event loop for seconds, so they are hashed, in turns.
import type { PrimitiveField } from '../../format/fields.js'
import { compareKeys, countAtOrBelow, type Key } from '../../format/order.js'
import { inTurn } from '../../support/turns.js'
import { isWellFormed } from '../../support/validate.js'
import type { KeySet } from '../key-set.js'
import { keysOfPlaces, type Place } from '../operands.js'
import { type KeyTable, keyTableFor } from './key-table.js'

/** Up to here the kernels test a list, and Bloom filters and dictionaries can rule out row groups. */
export const MAX_SORTED_OPERANDS = 1024

const OPERANDS_IN_A_TURN = 2 ** 13
/** So many bytes make a number that a double holds exactly. */
const POSITION_BYTES = 6

/** An undefined `max` is above every key. */
type RangeTest = (min: Key, max: Key | undefined) => boolean

function sharedPrefixOf(keys: Uint8Array[]): Uint8Array {
  const [first] = keys
  let length = first.length
  for (const key of keys) for (let at = 0; at < length; at++) if (key[at] !== first[at]) length = at
  return first.slice(0, length)
}

/** Gives keys numbers that never fall as the keys rise. Bytes are told apart by what follows the prefix of all `keys`. */
function positionReader(keys: Key[]): (key: Key) => number {
  const [first] = keys
  // Large integers that lie close together would round to one double.
  if (typeof first === 'bigint' && !Number.isSafeInteger(Number(first))) return key => Number((key as bigint) - first)
  if (typeof first !== 'object') return Number
  const prefix = sharedPrefixOf(keys as Uint8Array[])
  return key => {
    const bytes = key as Uint8Array
    for (let at = 0; at < prefix.length; at++)
      if (bytes[at] !== prefix[at]) return bytes[at] > prefix[at] ? Number.POSITIVE_INFINITY : -1
    let position = 0
    for (let at = prefix.length; at < prefix.length + POSITION_BYTES; at++) position = 256 * position + (bytes[at] ?? 0)
    return position
  }
}

/** The test passes every range that holds one of `keys`, and few others. */
function rangeTestOf(keys: Key[]): RangeTest {
  const positionOf = positionReader(keys)
  const positions = new Float64Array(keys.length)
  for (let index = 0; index < keys.length; index++) positions[index] = positionOf(keys[index])
  let isSorted = false
  return (min, max) => {
    // The first keys mostly settle the question, so the others are sorted only when they are asked.
    if (!isSorted) positions.sort()
    isSorted = true
    const count = max === undefined ? positions.length : countAtOrBelow(positions, positionOf(max))
    return count > 0 && positions[count - 1] >= positionOf(min)
  }
}

const encoder = new TextEncoder()

export class ValueList {
  readonly #operands: unknown[]
  readonly #place: (operand: unknown) => Place | undefined
  readonly #takesText: boolean
  readonly #table: KeyTable
  readonly #rangeTests: RangeTest[] = []
  #loadedCount = 0
  #keys: KeySet | undefined

  /** `place` throws for an operand of the wrong kind. With `takesText`, the key of a string is its UTF-8. */
  constructor(
    field: PrimitiveField,
    operands: unknown[],
    place: (operand: unknown) => Place | undefined,
    takesText: boolean,
  ) {
    this.#operands = operands.slice()
    this.#place = place
    this.#takesText = takesText
    this.#table = keyTableFor(field, operands.length)
  }

  /** Does in turns what the first use would otherwise do at once. */
  async load(): Promise<void> {
    while (this.#loadedCount < this.#operands.length) await inTurn(() => this.#loadSome())
  }

  get table(): KeyTable {
    this.#loadRest()
    return this.#table
  }

  /** The same values as cuts, which can be moved to another unit or calendar. */
  get keys(): KeySet {
    this.#keys ??= keysOfPlaces(Array.from(this.#operands, this.#place))
    return this.#keys
  }

  mayHaveKeyBetween(min: Key, max: Key | undefined): boolean {
    this.#loadRest()
    return this.#rangeTests.some(test => test(min, max))
  }

  #loadRest(): void {
    while (this.#loadedCount < this.#operands.length) this.#loadSome()
  }

  #loadSome(): void {
    const operands = this.#operands.slice(this.#loadedCount, this.#loadedCount + OPERANDS_IN_A_TURN)
    const keys = this.#keysOf(operands)
    for (const key of keys) this.#table.add(key)
    if (operands.includes(Number.NaN)) this.#table.add(Number.NaN)
    if (keys.length > 0) this.#rangeTests.push(rangeTestOf(keys))
    this.#loadedCount += operands.length
  }

  /** Without the operands that no value equals, such as a fraction among integers. */
  #keysOf(operands: unknown[]): Key[] {
    const keys: Key[] = []
    const texts: string[] = []
    for (const operand of operands) {
      if (this.#takesText && typeof operand === 'string' && isWellFormed(operand)) texts.push(operand)
      else {
        const { from, to } = this.#place(operand) ?? {}
        if (from !== undefined && (to === undefined || compareKeys(from, to) < 0)) keys.push(from)
      }
    }
    return keys.concat(encodeAll(texts))
  }
}

/** In one buffer, since making one for each text takes ten times as long. */
function encodeAll(texts: string[]): Uint8Array[] {
  const bytes = encoder.encode(texts.join(''))
  let end = 0
  return texts.map(text => {
    const start = end
    // A lead byte tells the length of its character, and only one of four bytes is two units of a string.
    for (let units = 0; units < text.length; units++) {
      const lead = bytes[end]
      end += lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
      if (lead >= 0xf0) units++
    }
    return bytes.subarray(start, end)
  })
}
