// The reader of Avro in table logs, judged by what avsc writes.
import { crc32, deflateRawSync, gzipSync } from 'node:zlib'
import avsc from 'avsc'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readContainer } from '../../ts/avro/container.ts'
import { readerOf, recordReader, skipperOf } from '../../ts/avro/datum.ts'
import { Decoder } from '../../ts/avro/decoder.ts'
import { parseSchema } from '../../ts/avro/schema.ts'
import * as browser from '../../ts/codecs/inflate/browser.ts'
import * as node from '../../ts/codecs/inflate/node.ts'
import { DEFAULT_LIMITS } from '../../ts/support/limits.ts'

const encode = (schema, value) => avsc.Type.forSchema(schema).toBuffer(value)
const long = value => encode('long', value)
const SYNC = Buffer.alloc(16, 7)

function container(schema, codec, count, block) {
  const header = encode(
    { type: 'map', values: 'string' },
    { 'avro.schema': JSON.stringify(schema), 'avro.codec': codec },
  )
  return new Uint8Array(
    Buffer.concat([Buffer.from('Obj\x01'), header, SYNC, long(count), encode('bytes', block), SYNC]),
  )
}

const read = (bytes, limits) =>
  [...readContainer(bytes, { source: 'a.avro', limits: { ...DEFAULT_LIMITS, ...limits } })].flat()

const field = (name, type) => ({ name, type })
const TREE = {
  type: 'record',
  name: 'Tree',
  namespace: 'wood',
  fields: [
    field('kind', { type: 'enum', name: 'Kind', symbols: ['OAK', 'ELM'] }),
    field('tag', { type: 'fixed', name: 'Tag', size: 2 }),
    field('sizes', { type: 'map', values: 'double' }),
    field('note', ['null', 'string']),
    field('shoots', { type: 'array', items: 'wood.Tree' }),
    field('isTall', 'boolean'),
    field('age', 'int'),
  ],
}
const shoot = { kind: 'ELM', tag: Buffer.from('ab'), sizes: {}, note: null, shoots: [], isTall: false, age: -1 }
const tree = encode(TREE, { ...shoot, kind: 'OAK', sizes: { é: 1.5 }, note: '\ufeffold', shoots: [shoot], age: 300 })

test('a datum is read, skipped, or read in part', () => {
  const type = parseSchema(TREE)
  const small = { ...shoot, tag: Uint8Array.of(97, 98), sizes: new Map() }
  const whole = { ...small, kind: 'OAK', sizes: new Map([['é', 1.5]]), note: '\ufeffold', shoots: [small], age: 300 }
  expect(readerOf(type)(new Decoder(new Uint8Array(tree)))).toEqual(whole)
  const decoder = new Decoder(tree)
  skipperOf(type)(decoder)
  expect(decoder.isAtEnd).toBe(true)
  const readAge = recordReader(type, each =>
    each.name === 'age' ? { key: 'years', read: readerOf(each.type) } : undefined,
  )
  expect(readAge(new Decoder(tree))).toEqual({ years: 300 })
})

test('every long is exact, and a number where it can be', () => {
  const check = (wide, shift) => {
    const value = wide >> BigInt(shift)
    const bytes = []
    let rest = (value << 1n) ^ (value >> 63n)
    for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) + 128)
    const got = new Decoder(Uint8Array.of(...bytes, Number(rest))).long()
    expect(got).toBe(Number.isSafeInteger(Number(value)) ? Number(value) : value)
  }
  fc.assert(fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.nat(63), check), { seed: 1, numRuns: 1000 })
})

const checksum = bytes => Buffer.from(crc32(bytes).toString(16).padStart(8, '0'), 'hex')
const plain = encode('string', 'marquetry')

describe.each([
  ['null', plain],
  ['deflate', deflateRawSync(plain)],
  ['snappy', Buffer.concat([Buffer.of(10, 9 << 2), plain, checksum(plain)])],
  ['zstandard', Buffer.concat([Buffer.from('28b52ffd0058510000', 'hex'), plain])],
])('the codec %s', (codec, block) => {
  const file = container('string', codec, 1, block)
  test('is read', () => expect(read(file)).toEqual(['marquetry']))
  test('keeps to the limit', () => expect(() => read(file, { footerBytes: 9 })).toThrow(/limits.footerBytes/))
})

test('a long block is inflated too', () => {
  const text = Array.from({ length: 2000 }, (_, index) => index * index).join()
  expect(read(container('string', 'deflate', 1, deflateRawSync(encode('string', text))))).toEqual([text])
})

test.each([node, browser])('inflating stops at a size', ({ inflateUpTo }) => {
  const zeros = new Uint8Array(1000)
  expect(inflateUpTo('gzip', gzipSync(zeros), 1000)).toEqual(zeros)
  // Python's writers leave three bytes of zlib's checksum.
  expect(inflateUpTo('raw', Buffer.concat([deflateRawSync(zeros), Buffer.of(1, 2, 3)]), 1000)).toEqual(zeros)
  expect(inflateUpTo('raw', deflateRawSync(zeros), 10)).toBeUndefined()
})

const LOOP = { type: 'record', name: 'Loop', fields: [field('next', 'Loop')] }

test.each([
  ['another codec', container('int', 'xz', 1, long(1)), /codec "xz"/],
  ['endless nulls', container({ type: 'array', items: 'null' }, 'null', 1, long(2 ** 50)), /more values/],
  ['endless rows', container('null', 'null', 2 ** 50, Buffer.of()), /more values/],
  ['a record that holds itself', container(LOOP, 'null', 1, Buffer.of()), /nested more than/],
  ['a negative length', container('bytes', 'null', 1, long(-1)), /ends within/],
  ['a file cut short', container('int', 'null', 1, long(1)).subarray(0, -1), /ends within.*a\.avro/],
  ['too low a count', container('int', 'null', 0, long(1)), /longer than its values/],
])('%s is refused', (_, bytes, message) => expect(() => read(bytes)).toThrow(message))
