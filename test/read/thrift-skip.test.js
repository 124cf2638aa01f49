import { expect, test } from 'vitest'
import { findStructs as findEachStruct } from '../../ts/format/thrift/positions/browser.ts'
import { findStructs } from '../../ts/format/thrift/positions/node.ts'
import { Wire } from '../../ts/format/thrift/shape.ts'
import { skipValue, ThriftError } from '../../ts/format/thrift/skip.ts'
import { ByteWriter } from '../support/byte-writer.js'
import { Random, range, times } from '../support/random.js'

const FIXED_SIZES = { [Wire.TRUE]: 1, [Wire.FALSE]: 1, [Wire.I8]: 1, [Wire.DOUBLE]: 8, [Wire.UUID]: 16 }
const isInteger = wire => wire >= Wire.I16 && wire <= Wire.I64
const isList = wire => wire === Wire.LIST || wire === Wire.SET

/** Where a struct ends, by the letter of the compact protocol. */
function model(bytes) {
  let at = 0
  const advance = count => {
    at += count
    if (at > bytes.length) throw new ThriftError('cut', at, true)
    return bytes[at - 1]
  }
  const varint = (byte = advance(1)) => (byte < 128 ? byte : (byte & 127) + 128 * varint())
  const struct = () => {
    for (let header = advance(1); header !== Wire.STOP; header = advance(1)) {
      if (header >> 4 === 0) varint()
      if ((header & 15) !== Wire.TRUE && (header & 15) !== Wire.FALSE) value(header & 15)
    }
  }
  const repeat = (count, ...wires) => {
    for (let index = 0; index < count; index++) wires.forEach(value)
  }
  const list = header => repeat(header >> 4 === 15 ? varint() : header >> 4, header & 15)
  const map = (count, wires = count && advance(1)) => repeat(count, wires >> 4, wires & 15)
  const value = wire => {
    if (wire in FIXED_SIZES) advance(FIXED_SIZES[wire])
    else if (isInteger(wire)) varint()
    else if (wire === Wire.BINARY) advance(varint())
    else if (isList(wire)) list(advance(1))
    else if (wire === Wire.MAP) map(varint())
    else if (wire === Wire.STRUCT) struct()
    else throw new ThriftError('unknown', at, false)
  }
  struct()
  return at
}

function writeAny(random, out, wire, depth) {
  const anyWire = () => (depth > 0 ? random.pick([...range(1, 13), 9, 9, 12, 12]) : random.between(1, 8))
  const write = inner => writeAny(random, out, inner, depth - 1)
  if (wire in FIXED_SIZES) out.bytes(random.bytes(FIXED_SIZES[wire]))
  else if (isInteger(wire)) out.varint(random.bigBits(random.between(0, 64)))
  else if (wire === Wire.BINARY) {
    const length = random.pick([0, 1, 2, 3, 5, 8, 127, 128])
    out.varint(length).bytes(random.bytes(length))
  } else if (isList(wire)) {
    const [count, element] = [random.pick([0, 1, 2, 3, 14, 15]), anyWire()]
    if (count < 15 && random.chance(0.9)) out.byte((count << 4) | element)
    else out.byte(0xf0 | element).varint(count)
    times(count, () => write(element))
  } else if (wire === Wire.MAP) {
    const [count, key, entry] = [random.between(0, 2), anyWire(), anyWire()]
    out.varint(count)
    if (count > 0) out.byte((key << 4) | entry)
    times(count, () => [key, entry].forEach(write))
  } else {
    for (const field of times(random.between(0, 4), anyWire)) {
      if (random.chance(0.8)) out.byte((random.between(1, 15) << 4) | field)
      else out.byte(field).zigzag(random.between(-200, 200))
      if (field > Wire.FALSE) write(field)
    }
    out.byte(Wire.STOP)
  }
  return out
}

const skip = bytes => skipValue(bytes, 0, Wire.STRUCT, 0)

function outcomeOf(walk, bytes) {
  try {
    return walk(bytes)
  } catch (error) {
    if (!(error instanceof ThriftError)) throw error
    return error.isCutShort ? 'cut short' : 'damaged'
  }
}

const random = new Random(11)
const structs = times(1000, () => writeAny(random, new ByteWriter(), Wire.STRUCT, 3).finish())

test('a sound struct is passed over to its end, whatever follows', () => {
  const followed = structs.map(bytes => Uint8Array.from([...bytes, ...random.bytes(3)]))
  const lengths = structs.map(bytes => bytes.length)
  expect(followed.map(model)).toEqual(lengths)
  expect(followed.map(skip)).toEqual(lengths)
})

test('any beginning of a sound struct is cut short, not damaged', () => {
  const beginnings = structs
    .filter(bytes => bytes.length < 60)
    .flatMap(bytes => times(bytes.length, end => bytes.subarray(0, end)))
  expect(beginnings.length).toBeGreaterThan(5000)
  expect(beginnings.filter(bytes => outcomeOf(skip, bytes) !== 'cut short')).toEqual([])
})

test('a changed struct ends where the model ends it, or is refused by both', () => {
  const changed = structs.flatMap(bytes =>
    times(10, () => bytes.with(random.between(0, bytes.length - 1), random.bits(8))),
  )
  // A long list of an unknown type is both cut short and damaged.
  const endOf = (walk, bytes) => Number(outcomeOf(walk, bytes))
  const ends = changed.map(bytes => endOf(model, bytes))
  expect(changed.filter((bytes, index) => !Object.is(endOf(skip, bytes), ends[index]))).toEqual([])
  expect(ends.filter(Number.isNaN).length).toBeGreaterThan(1000)
  expect(ends.filter(Number.isInteger).length).toBeGreaterThan(1000)
})

test('depth never overflows the stack', () => {
  const nested = (opening, closing) => Uint8Array.from([...Array(1e5).fill(opening), ...Array(1e5 + 1).fill(closing)])
  expect(skip(nested(0x1c, Wire.STOP))).toBe(2e5 + 1)
  expect(() => skip(nested(0x19, Wire.STOP))).toThrow('nest too deeply')
})

test('structs that are laid out alike are found where each would be skipped to, whatever bit differs', () => {
  const outcomeOf = (find, bytes, count) => {
    const positions = Array(count)
    try {
      return `${find(bytes, 0, positions)} after ${positions}`
    } catch (error) {
      if (!(error instanceof ThriftError)) throw error
      return `${error.message} at ${error.position}`
    }
  }
  const random = new Random(23)
  for (let round = 0; round < 150; round++) {
    const kinds = times(random.between(1, 6), () => writeAny(random, new ByteWriter(), Wire.STRUCT, 2).finish())
    const sound = Buffer.concat(times(140, () => random.pick(kinds)))
    expect(findStructs(sound, 0, Array(140))).toBe(sound.length)
    for (let change = 0; change < 30; change++) {
      const bytes = Uint8Array.from(sound)
      bytes[random.between(0, bytes.length - 1)] ^= 1 << random.between(0, 7)
      expect(outcomeOf(findStructs, bytes, 140)).toBe(outcomeOf(findEachStruct, bytes, 140))
    }
    const cut = sound.subarray(0, -1)
    expect(outcomeOf(findStructs, cut, 140)).toBe(outcomeOf(findEachStruct, cut, 140))
  }
})
