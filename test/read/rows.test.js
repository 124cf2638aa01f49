// The iterator of `rows()`, and the strings in its rows.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { loadNative, makeString } from '../../ts/backend/native.ts'
import { encodeParquet, openParquet } from '../../ts/index.ts'
import { rowIterator } from '../../ts/read/api/row-iterator.ts'
import { times } from '../support/random.js'

/** What each call gives, in the order in which calls settle, and when the source is closed. */
async function trace(iterate, sizes, steps) {
  const events = []
  async function* blocks() {
    try {
      for (const [block, size] of sizes.entries())
        yield { rows: times(size, row => `${block}.${row}`), isStopped: () => false, throwIfStopped() {} }
    } finally {
      events.push('closed')
    }
  }
  const iterator = iterate(blocks())
  const settled = []
  const calls = []
  for (const [index, [method, waits]] of steps.entries()) {
    const note = outcome => settled.push([index, outcome])
    calls.push(iterator[method](index).then(note, note))
    if (!waits) continue
    await Promise.all(calls)
    events.push(index)
  }
  await Promise.all(calls)
  return { settled, events }
}

async function* plainGenerator(blocks) {
  for await (const { rows } of blocks) for (const row of rows) yield row
}

test('the iterator answers any calls as a generator does, whether they overlap or not', async () => {
  const method = fc.constantFrom(...times(12, () => 'next'), 'return', 'throw')
  const steps = fc.array(fc.tuple(method, fc.boolean()), { maxLength: 30, size: 'max' })
  const property = fc.asyncProperty(fc.array(fc.nat(6)), steps, async (sizes, steps) => {
    const ours = await trace(blocks => rowIterator(async () => blocks), sizes, steps)
    expect(ours).toEqual(await trace(plainGenerator, sizes, steps))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([
  ['ABORTED', (_, controller) => controller.abort()],
  ['CLOSED', file => file.close()],
])('a read that is %s gives none of the rows that were ready', async (code, stop) => {
  const file = await openParquet(await encodeParquet({ n: times(100, n => n) }))
  const controller = new AbortController()
  const rows = file.rows({ signal: controller.signal })
  for (const n of [0, 1, 2]) expect((await rows.next()).value).toEqual({ n })
  await stop(file, controller)
  await expect(rows.next()).rejects.toMatchObject({ code })
  expect(await rows.next()).toEqual({ value: undefined, done: true })
})

test("the addon's strings are those of TextDecoder, and it declines what that refuses", () => {
  loadNative()
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
  const decode = bytes => {
    try {
      return decoder.decode(bytes)
    } catch {
      return undefined
    }
  }
  const edges = fc.constantFrom(0, 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xfeff, 0xffff, 0x10000, 0x10ffff)
  const text = fc.oneof(
    fc.string({ maxLength: 40, size: 'max' }),
    fc.string({ unit: 'binary' }),
    edges.map(code => String.fromCodePoint(code)),
  )
  const lead = fc.constantFrom(0x80, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xf8, 0xff)
  const tails = fc.array(fc.constantFrom(0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0), { maxLength: 3 })
  const sequence = fc.tuple(lead, tails).map(([first, rest]) => [first, ...rest])
  const piece = fc.oneof({ arbitrary: text, weight: 4 }, { arbitrary: sequence, weight: 1 })
  const property = fc.property(fc.array(piece, { maxLength: 5 }), pieces => {
    const bytes = Buffer.concat(['a', ...pieces].map(each => Buffer.from(each)))
    // The bytes on both sides would complete a character that is cut short.
    const among = Uint8Array.of(0xc3, ...bytes, 0x80, 0x80, 0x80)
    expect(makeString(among, 1, 1 + bytes.length)).toBe(decode(bytes))
  })
  fc.assert(property, { seed: 1, numRuns: 5000 })
})
