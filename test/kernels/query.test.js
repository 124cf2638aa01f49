// Holds the query kernels of every back end to a model of their contract, and so to each other, bit for bit.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Fault } from '../../ts/backend/contract.ts'
import { NO_ROW, Reduction, WIDE_SUM_BYTES } from '../../ts/backend/query-contract.ts'
import { wasmQueries } from '../../ts/backend/wasm/queries.ts'
import { createCall } from '../../ts/backend/wasm/request.ts'
import { Order } from '../../ts/format/order.ts'
import { compileQueries } from '../../ts/platform/node.ts'
import { queryLoaders } from '../../ts/platform/queries/node.ts'
import { loadKernels } from '../support/backends.js'
import { times } from '../support/random.js'
import { difference, forAll, seeded } from './checks.js'
import { anyKind, randomJob, TEXT_KINDS } from './query/jobs.js'
import { model, toBigEndian } from './query/model.js'
import { KINDS } from './query/vectors.js'

await loadKernels.native()
const backends = Object.fromEntries(
  await Promise.all(['native', 'wasm', 'ts'].map(async name => [name, await queryLoaders[name]()])),
)

async function expectAsModel(kernel, job) {
  const expected = model[kernel](job)
  for (const [name, kernels] of Object.entries(backends))
    expect(difference(await kernels[kernel](job), expected, `${name} ${kernel}`)).toBeNull()
}

async function expectFault(kernel, job, fault, names = Object.keys(backends)) {
  for (const name of names) await expect(backends[name][kernel](job), name).rejects.toMatchObject({ fault })
}

const check = (kernel, random, shape) => expectAsModel(kernel, randomJob[kernel](random, shape))
const someKinds = (random, count) => times(count, () => anyKind(random))
/** On both sides of the number of rows from which a sort goes by digits. */
const rowCount = fc.oneof(fc.nat(20), fc.nat(600))

const items = (order, array) => {
  const layout = { bytes: new Uint8Array(array.buffer), offsets: null, indices: null, validity: null }
  return { count: array.length, order, width: array.BYTES_PER_ELEMENT, ...layout }
}

function byteArrays(order, values) {
  const ends = [0]
  for (const { length } of values) ends.push(ends.at(-1) + length)
  const layout = { bytes: new Uint8Array(Buffer.concat(values)), offsets: Int32Array.from(ends) }
  return { count: values.length, order, width: 0, ...layout, indices: null, validity: null }
}

const groupJob = (keys, values = []) => ({
  rowCounts: (keys[0] ?? values[0].pieces).map(piece => piece.count),
  keys,
  values,
  mostUnsplit: Infinity,
})

const sortJob = (pieces, limit = Infinity) => ({
  rowCount: pieces.reduce((sum, piece) => sum + piece.count, 0),
  keys: [{ pieces, descending: false, nullsFirst: false }],
  limit,
})

describe.each(KINDS)('$name', kind => {
  const runs = kind.hasOffsets ? 40 : 10

  test.each(['gather', 'group', 'sort'])('%s', kernel =>
    forAll(runs, { rowCount }, (random, shape) => check(kernel, random, { ...shape, kinds: [kind] })),
  )

  test('counts, sums and extremes', () =>
    forAll(runs, { rowCount, keyCount: fc.nat(1) }, (random, { rowCount, keyCount }) =>
      check('group', random, { rowCount, kinds: someKinds(random, keyCount), valueKinds: [kind, kind, kind] }),
    ))
})

test.each(TEXT_KINDS)('search in $name', kind =>
  forAll(kind.hasOffsets ? 200 : 25, { rowCount }, (random, shape) =>
    check('search', random, { ...shape, kinds: [kind] }),
  ),
)

test.each(['group', 'sort'])('%s by any number of keys', kernel =>
  forAll(60, { rowCount, keyCount: fc.constantFrom(0, 2, 3, 4, 12) }, (random, { rowCount, keyCount }) =>
    check(kernel, random, { rowCount, kinds: someKinds(random, keyCount) }),
  ),
)

test.each(['gather', 'group', 'sort'])('%s of more rows than a block of C++ or Rust', kernel =>
  forAll(8, { rowCount: fc.integer({ min: 4090, max: 9000 }) }, (random, { rowCount }) =>
    check(kernel, random, { rowCount, kinds: someKinds(random, 2) }),
  ),
)

test('more rows and groups than a block of TypeScript', async () => {
  const random = seeded()
  const numbers = items(Order.SIGNED, BigInt64Array.from(times(36_000, () => BigInt(random.bits(19)) << 40n)))
  const words = byteArrays(
    Order.BYTES,
    times(numbers.count, () => random.bytes(random.between(0, 3))),
  )
  const validity = random.bytes(numbers.count / 8)
  const values = [
    { reduction: Reduction.SUM, pieces: [{ ...numbers, validity }] },
    { reduction: Reduction.MAX, pieces: [{ ...words, validity }] },
  ]
  await expectAsModel('group', { ...groupJob([[numbers]], values), mostUnsplit: 0 })
  await expectAsModel('sort', sortJob([words], 100))
})

test('groups that differ only before, or only after, 64 bits of other digits', async () => {
  const random = seeded()
  const spread = Uint32Array.from(times(300, row => (row % 2) * (2 ** 32 - 2)))
  const telling = () => [items(Order.UNSIGNED, Uint8Array.from(times(300, () => random.bits(2))))]
  await expectAsModel('group', groupJob([telling(), ...times(5, () => [items(Order.UNSIGNED, spread)]), telling()]))
})

test.each([1, -1, 0])('the first rows of many, which run in direction %d', async direction => {
  const numbers = items(Order.SIGNED, Int32Array.from(times(5000, row => (direction * row) >> 2)))
  for (const limit of [0, 1, 5, 1250, 1251]) await expectAsModel('sort', sortJob([numbers], limit))
})

test.each([
  ['BYTES', 20_000],
  ['DECIMAL', 200],
])('%s values that share %d bytes', async (name, length) => {
  const [random, order, prefix] = [seeded(), Order[name], Buffer.alloc(length, 1)]
  const pieces = [
    byteArrays(
      order,
      times(12, () => Buffer.concat([prefix, random.bytes(random.between(0, 1))])),
    ),
  ]
  await expectAsModel('sort', sortJob(pieces))
  await expectAsModel('group', groupJob([pieces], [{ reduction: Reduction.MIN, pieces }]))
})

describe('wide sums', () => {
  const greatest = 2n ** BigInt(8 * WIDE_SUM_BYTES - 1) - 1n
  const sumOf = (...values) => {
    const pieces = [
      byteArrays(
        Order.DECIMAL,
        values.map(value => toBigEndian(value, WIDE_SUM_BYTES + 2)),
      ),
    ]
    return groupJob([], [{ reduction: Reduction.SUM, pieces }])
  }

  test.each([
    ['the greatest narrow sum', [2n ** 63n - 2n, 1n]],
    ['one more', [2n ** 63n - 1n, 1n]],
    ['the least narrow sum', [1n - 2n ** 63n, -1n]],
    ['one less', [-(2n ** 63n), -1n]],
    ['the greatest wide sum', [greatest - 1n, 1n]],
    ['the least wide sum', [-greatest, -1n]],
    ['a sum that passes both bounds on its way', [greatest, greatest, 7n, -greatest, -greatest]],
  ])('%s', (_, values) => expectAsModel('group', sumOf(...values)))

  test.each([
    ['a sum above the bound', [greatest, 1n]],
    ['a sum below it', [-greatest, -2n]],
    ['a value past it', [greatest + 1n, -greatest]],
  ])('%s is too large', (_, values) => expectFault('group', sumOf(...values), Fault.TOO_LARGE))
})

test('a gather of more than 2 GiB is too large', () => {
  const pieces = [byteArrays(Order.BYTES, [Buffer.alloc(2 ** 16)])]
  return expectFault('gather', { pieces, rows: new Uint32Array(2 ** 15) }, Fault.TOO_LARGE)
})

test('a job that does not fit into WebAssembly goes to the fallback', async () => {
  const call = createCall(await compileQueries(), 'query')
  const kernels = wasmQueries(call, async () => ({ sort: () => 'sorted', gather: () => 'gathered' }))
  expect(await kernels.sort({ rowCount: 2 ** 31, keys: [], limit: 1 })).toBe('sorted')
  const wide = { ...items(Order.BYTES, new Uint8Array(0)), width: 2 ** 31 }
  expect(await kernels.gather({ pieces: [wide], rows: Uint32Array.of(NO_ROW, NO_ROW) })).toBe('gathered')
  expect(await kernels.sort({ rowCount: 2, keys: [], limit: 1 })).toEqual(Uint32Array.of(0))
})

describe('a job that breaks the contract', () => {
  const numbers = items(Order.SIGNED, Int32Array.of(3, 1, 2))
  const words = byteArrays(
    Order.BYTES,
    ['c', 'a', 'b'].map(word => Buffer.from(word)),
  )
  const indices = Uint8Array.of(0, 1, 2)
  /** The TypeScript kernels cannot leave their arrays, and so take a job's word for its shape. */
  const expectRefusal = (kernel, job) => expectFault(kernel, job, Fault.BAD_JOB, ['native', 'wasm'])

  test.each(
    Object.entries({
      'too few bytes': { ...numbers, count: 4 },
      'too short a bitmap': { ...numbers, validity: new Uint8Array(0) },
      'an unknown order': { ...numbers, order: 6 },
      'an integer of 3 bytes': { ...numbers, width: 3 },
      'an integer without bytes': { ...numbers, width: 0 },
      'a float of 1 byte': { ...numbers, order: Order.FLOAT, width: 1 },
      'an INT96 of 4 bytes': { ...numbers, order: Order.INT96 },
      'numbers with offsets': { ...numbers, offsets: words.offsets },
      'indices without offsets': { ...numbers, order: Order.BYTES, indices },
      'offsets and a width': { ...words, width: 1 },
      'too few offsets': { ...words, count: 4 },
      'a dictionary without any offset': { ...words, offsets: new Int32Array(0), indices },
      'offsets that fall': { ...words, offsets: Int32Array.of(0, 2, 1, 3) },
      'offsets below the first': { ...words, offsets: Int32Array.of(1, 0, 2, 3) },
      'offsets past the bytes': { ...words, offsets: Int32Array.of(0, 1, 2, 4) },
      'too few indices': { ...words, count: 4, indices },
      'an index past the entries': { ...words, indices: Uint8Array.of(0, 1, 3) },
    }),
  )('by %s', async (_, vector) => {
    await expectRefusal('gather', { pieces: [vector], rows: Uint32Array.of(0, 1, 2) })
    await expectRefusal('group', groupJob([[vector]]))
    await expectRefusal('group', groupJob([], [{ reduction: Reduction.MAX, pieces: [vector] }]))
    await expectRefusal('sort', sortJob([vector]))
    await expectRefusal('search', { vector, part: Uint8Array.of(98), isAtEnd: true })
  })

  const reducing = (reduction, ...pieces) => groupJob([], [{ reduction, pieces }])
  test.each([
    ['no pieces', 'gather', { pieces: [], rows: new Uint32Array(0) }],
    ['a row past the pieces', 'gather', { pieces: [numbers], rows: Uint32Array.of(3) }],
    ['pieces that differ', 'gather', { pieces: [numbers, words], rows: new Uint32Array(0) }],
    ['keys that differ', 'group', groupJob([[numbers, { ...numbers, width: 2 }]])],
    ['a key of other rows', 'group', { ...groupJob([[numbers]]), rowCounts: [2] }],
    [
      'a value of other pieces',
      'group',
      groupJob([[numbers]], [{ reduction: Reduction.COUNT, pieces: [numbers, numbers] }]),
    ],
    [
      'more rows than can be numbered',
      'group',
      { rowCounts: [2 ** 31, 2 ** 31], keys: [], values: [], mostUnsplit: 1 },
    ],
    ['an unknown reduction', 'group', reducing(4, numbers)],
    ['a sum of text', 'group', reducing(Reduction.SUM, words)],
    ['a sum of integers and floats', 'group', reducing(Reduction.SUM, numbers, { ...numbers, order: Order.FLOAT })],
    ['extremes of pieces that differ', 'group', reducing(Reduction.MIN, numbers, words)],
    ['a key of other rows', 'sort', { ...sortJob([numbers]), rowCount: 4 }],
    ['pieces that differ', 'sort', sortJob([words, { ...words, order: Order.DECIMAL }])],
    ['numbers', 'search', { vector: numbers, part: Uint8Array.of(1), isAtEnd: false }],
  ])('by %s in a %s', (_, kernel, job) => expectRefusal(kernel, job))
})
