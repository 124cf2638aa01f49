// Fields of every type, and chunks of any bits for them, which no writer would have to accept.
import { arrayClassOf } from '../../ts/table/chunk.ts'
import { withValidity } from '../../ts/table/slice.ts'
import { times } from './random.js'

const PIECES = [
  ..."''=+-@＝＋－＠ ,;|.()/_\"\\\t\r\n\0\b\v\f\x1b\x7f\x80\x9f\xa0¡é\u061c\u1680\u2000\u200e\u2010\u2028\u202e\u202f\u2066\u206a\u3000\ufeff🙂",
  ...['1', '23', '4567', '+49', '-1', '@a', 'Z', 'plain words that fill several words of memory'],
]
const NUMBER_PIECES = [...' ()./-,', '1', '1', '23', '23', '4567', '4567890']

export function randomText(random) {
  const isNumeric = random.chance(0.2)
  const rest = times(random.skewed(0, 9), () => random.pick(isNumeric ? NUMBER_PIECES : PIECES)).join('')
  return isNumeric ? random.pick(['+', '-', "'+", '@']) + rest : rest
}

const of = (physicalType, types, more) => types.map(type => ({ type, physicalType, ...more }))
const fixed = (typeLength, type, more) => of('FIXED_LEN_BYTE_ARRAY', [type], { typeLength, ...more })

export const PRIMITIVES = [
  of('BOOLEAN', ['boolean']),
  of('INT32', ['int8', 'int16', 'int32', 'uint8', 'uint16', 'uint32', 'date', 'null']),
  of('INT64', ['int64', 'uint64']),
  of('INT96', ['int96']),
  of('FLOAT', ['float']),
  of('DOUBLE', ['double']),
  of('BYTE_ARRAY', ['string', 'string', 'string', 'enum', 'json', 'binary', 'bson', 'geometry']),
  [fixed(2, 'float16'), fixed(16, 'uuid'), fixed(12, 'interval'), fixed(3, 'binary')],
  of('INT32', ['time'], { unit: 'ms' }),
  ['us', 'ns'].map(unit => of('INT64', ['time'], { unit })),
  ['ms', 'us', 'ns'].map((unit, index) => of('INT64', ['timestamp'], { unit, utc: index !== 1 })),
  [0, 2, 9].map(scale => ['INT32', 'INT64', 'BYTE_ARRAY'].map(type => of(type, ['decimal'], { precision: 9, scale }))),
  [0, 20, 76].map(scale => [5, 16, 32].map(width => fixed(width, 'decimal', { precision: 76, scale }))),
].flat(3)

export function randomField(random, name, depth = 0) {
  const inner = innerName => randomField(random, innerName, depth + 1)
  const text = () => ({ name: 'key', type: 'string', physicalType: 'BYTE_ARRAY' })
  const makers = [
    () => ({ type: 'list', element: inner('element') }),
    () => ({ type: 'map', key: random.chance(0.5) ? text() : inner('key'), value: inner('value') }),
    () => ({ type: 'struct', fields: times(random.between(0, 3), index => inner(`${randomText(random)}:${index}`)) }),
  ]
  return {
    name,
    nullable: true,
    ...(depth < 3 && random.chance(0.3) ? random.pick(makers)() : random.pick(PRIMITIVES)),
  }
}

function offsetsOf(sizes, first) {
  const offsets = new Int32Array(sizes.length + 1).fill(first)
  for (const [index, size] of sizes.entries()) offsets[index + 1] = offsets[index] + size
  return offsets
}

function binaryOf(random, field, length) {
  const isText = /string|enum|json/.test(field.type)
  const items = times(length, () => (isText ? Buffer.from(randomText(random)) : random.bytes(random.skewed(0, 33))))
  const offsets = offsetsOf(
    items.map(item => item.length),
    2,
  )
  return { layout: 'binary', length, offsets, values: new Uint8Array(Buffer.concat([Buffer.alloc(2), ...items])) }
}

/** The high bytes of many items are all zeros or all ones, so that numbers of every size arise. */
function fixedOf(random, field, length) {
  const Items = arrayClassOf(field)
  const stride = field.type === 'int96' ? 12 : field.type === 'float16' ? 1 : (field.typeLength ?? 1)
  const width = stride * Items.BYTES_PER_ELEMENT
  const bytes = random.bytes(length * width)
  for (let end = width; end <= bytes.length; end += width) {
    const item = bytes.subarray(end - width, end).fill(random.pick([0, 0, 255]), random.between(0, width))
    if (field.type === 'time' && random.chance(0.99)) item[width - 1] &= 127
    if (field.typeLength) item.reverse()
  }
  return { layout: 'fixed', stride, values: new Items(bytes.buffer) }
}

function contentsOf(random, field, length) {
  if (field.type === 'struct')
    return { layout: 'struct', children: field.fields.map(child => randomChunk(random, child, length)) }
  if (field.type === 'list' || field.type === 'map') {
    const offsets = offsetsOf(
      times(length, () => random.skewed(0, 3)),
      1,
    )
    const count = offsets[length]
    if (field.type === 'list') return { layout: 'list', offsets, child: randomChunk(random, field.element, count) }
    const children = [randomChunk(random, field.key, count, 0.05), randomChunk(random, field.value, count)]
    return { layout: 'list', offsets, child: { layout: 'struct', children, ...withValidity(count, null) } }
  }
  if (field.type === 'boolean') return { layout: 'boolean', values: random.bytes((length + 7) >> 3) }
  if (field.physicalType !== 'BYTE_ARRAY') return fixedOf(random, field, length)
  if (random.chance(0.5)) return binaryOf(random, field, length)
  const dictionary = binaryOf(random, field, random.skewed(1, 60))
  const Indices = random.pick([Uint8Array, Uint16Array, Uint32Array])
  const indices = Indices.from({ length }, () => random.between(0, dictionary.length - 1))
  return { layout: 'dictionary', dictionary, indices }
}

export function randomChunk(random, field, length, chanceOfNulls = 0.5) {
  const validity = new Uint8Array((length + 7) >> 3)
  for (let slot = 0; slot < length; slot++) if (random.chance(0.8)) validity[slot >> 3] |= 1 << (slot & 7)
  return {
    ...withValidity(length, random.chance(chanceOfNulls) ? validity : null),
    ...contentsOf(random, field, length),
  }
}
