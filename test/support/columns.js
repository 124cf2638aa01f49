// The model that kernels are held to. A column is `{ physicalType, typeLength, nesting, utf8, rows, entries? }`.
// A row has one array for each entry of `nesting`: a list's elements, or an optional field's one value or none.
import { PhysicalType, Repetition } from '../../ts/format/enums.ts'
import { bitmap, concat } from './byte-writer.js'
import { times } from './random.js'

const ITEM_SIZES = { INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8 }
const CHARACTERS = [...'aaaabcxyz \0\x7f\x80é\u07ff\u0800語\ud7ff\ue000\ufeff\uffff\u{10000}🙂\u{10ffff}']

export const utf8Bytes = text => new TextEncoder().encode(text)

/** `'?*?'` is an optional list of optional elements. */
export const parseNesting = text => [...text].map(mark => (mark === '?' ? Repetition.OPTIONAL : Repetition.REPEATED))

function valueMaker(random, type, typeLength, utf8) {
  if (type === 'BOOLEAN') return () => Uint8Array.of(random.bits(1))
  if (type === 'BYTE_ARRAY' && utf8) {
    let characters = []
    return () => {
      const fresh = times(random.skewed(0, 24), () => random.pick(CHARACTERS))
      characters = [...characters.slice(0, random.skewed(0, 24)), ...fresh]
      return utf8Bytes(characters.join(''))
    }
  }
  // Neighbours share their first bytes, which gives prefixes to DELTA_BYTE_ARRAY and matches to the codecs.
  let previous = new Uint8Array()
  return () => {
    const value = random.bytes(type === 'BYTE_ARRAY' ? random.skewed(0, 70) : (ITEM_SIZES[type] ?? typeLength))
    value.set(previous.subarray(0, random.between(0, value.length)))
    previous = value
    return value
  }
}

/** Repeats what `make` gave for stretches of up to `maxStreak`, so that runs of every length arise. */
function streaky(random, maxStreak, make) {
  let left = 0
  let current
  return () => {
    if (left-- === 0) [current, left] = [make(), random.skewed(1, maxStreak) - 1]
    return current
  }
}

/** With `entryCount`, values come from that many `entries`. `nullShare` applies to each field on the path. */
export function randomColumn(random, shape) {
  const { type, rowCount, typeLength = 5, utf8 = false, entryCount } = shape
  const { nullShare = 0.2, maxListLength = 4, maxStreak = 1 } = shape
  const nesting = parseNesting(shape.nesting ?? '')
  const makeValue = valueMaker(random, type, typeLength, utf8)
  const entries = entryCount === undefined ? undefined : times(entryCount, makeValue)
  const pickEntry = () => (random.chance(0.05) ? entries.at(-1) : random.pick(entries))
  const nextValue = streaky(random, maxStreak, entries ? pickEntry : makeValue)
  const isEmpty = nesting.map(() => streaky(random, maxStreak, () => random.chance(nullShare)))
  const makeField = depth => {
    if (depth === nesting.length) return nextValue()
    if (isEmpty[depth]()) return []
    return times(nesting[depth] === Repetition.OPTIONAL ? 1 : random.skewed(1, maxListLength), () =>
      makeField(depth + 1),
    )
  }
  return {
    physicalType: PhysicalType[type],
    typeLength: type === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : 0,
    nesting,
    utf8,
    entries,
    rows: times(rowCount, () => makeField(0)),
  }
}

export function requiredColumn(type, values, utf8 = false) {
  const typeLength = type === 'FIXED_LEN_BYTE_ARRAY' ? values[0].length : 0
  return { physicalType: PhysicalType[type], typeLength, nesting: [], utf8, rows: values }
}

/** Dremel's record shredding: `{ row, repetition, definition, value? }` for each level. */
export function shred({ nesting, rows }) {
  const levels = []
  const visit = (row, field, depth, repetition, listDepth) => {
    if (depth === nesting.length) levels.push({ row, repetition, definition: depth, value: field })
    else if (field.length === 0) levels.push({ row, repetition, definition: depth })
    else {
      const innerDepth = listDepth + (nesting[depth] === Repetition.REPEATED ? 1 : 0)
      for (const [i, child] of field.entries()) visit(row, child, depth + 1, i ? innerDepth : repetition, innerDepth)
    }
  }
  for (const [row, field] of rows.entries()) visit(row, field, 0, 0, 0)
  return levels
}

function offsetsOf(slots) {
  const offsets = new Int32Array(slots.length + 1)
  for (const [i, slot] of slots.entries()) offsets[i + 1] = offsets[i] + (slot?.length ?? 0)
  return offsets
}

/** The contract's `Values` for slots that hold a value or null. */
export function toValues({ physicalType, typeLength }, slots) {
  const count = slots.length
  if (physicalType === PhysicalType.BOOLEAN)
    return { count, bytes: bitmap(slots.map(slot => slot?.[0])), offsets: null }
  const sizes = Object.entries(ITEM_SIZES)
  const blank = new Uint8Array(sizes.find(([type]) => PhysicalType[type] === physicalType)?.[1] ?? typeLength)
  const bytes = concat(slots.map(slot => slot ?? blank))
  return { count, bytes, offsets: physicalType === PhysicalType.BYTE_ARRAY ? offsetsOf(slots) : null }
}

/** Arrow's layout of `rows`, straight from their structure: no levels are involved. */
export function toArrowLayout(nesting, rows) {
  let slots = rows
  const levels = nesting.map(repetition => {
    const parents = slots
    const level = { slotCount: parents.length, nullCount: 0, validity: null, offsets: null }
    if (repetition === Repetition.REPEATED) {
      slots = parents.flatMap(list => list ?? [])
      return { ...level, offsets: offsetsOf(parents) }
    }
    slots = parents.map(field => field?.[0] ?? null)
    const nullCount = slots.filter(slot => slot === null).length
    return { ...level, nullCount, validity: nullCount > 0 ? bitmap(slots) : null }
  })
  return { levels, leafSlots: slots }
}
