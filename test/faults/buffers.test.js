// Memory that its owner takes away or writes to while it is being read.
import { describe, expect, test } from 'vitest'
import { createWriter, defineSchema, encodeParquet, readTable, t } from '../../dist/node/index.js'
import { BACKENDS, failureOf } from '../support/files.js'
import { assertRows, columnsOf, sweep } from './support.js'

const ROWS = 8000
const COLUMNS = columnsOf(ROWS)
const FILE = await encodeParquet(COLUMNS, { codec: 'none', rowGroupRows: ROWS / 2 })

const transfer = buffer => structuredClone(buffer, { transfer: [buffer] })
const resizable = byteLength => new ArrayBuffer(byteLength, { maxByteLength: 2 * byteLength })
const shrink = buffer => buffer.resize(64)
const scribble = buffer => new Uint8Array(buffer).fill(0x55, 5000, 6000)
const check = table => assertRows(table, COLUMNS.id)

const plain = byteLength => new ArrayBuffer(byteLength)
const itself = buffer => buffer
const sliced = buffer => ({
  byteLength: buffer.byteLength,
  slice: async (start, end) => new DataView(buffer, start, end - start),
})

/** The memory, the source made of it, the fault, and the code that it has in the middle of a read. */
const SOURCES = {
  'an ArrayBuffer that is transferred': [plain, itself, transfer, 'SOURCE_CHANGED'],
  'a Buffer that is transferred': [plain, Buffer.from, transfer, 'SOURCE_CHANGED'],
  'a DataView that is transferred': [plain, buffer => new DataView(buffer), transfer, 'SOURCE_CHANGED'],
  'an ArrayBuffer that shrinks': [resizable, itself, shrink, 'SOURCE_CHANGED'],
  'a view whose buffer shrinks': [
    resizable,
    buffer => new Uint8Array(buffer, 0, FILE.length),
    shrink,
    'SOURCE_CHANGED',
  ],
  'a Buffer that is written to': [plain, Buffer.from, scribble, 'CRC_MISMATCH'],
  'a SharedArrayBuffer that is written to': [length => new SharedArrayBuffer(length), itself, scribble, 'CRC_MISMATCH'],
  'slices that are transferred': [plain, sliced, transfer, 'IO'],
  'slices that are written to': [plain, sliced, scribble, 'CRC_MISMATCH'],
}

function holding(allocate, bytes) {
  const buffer = allocate(bytes.byteLength)
  new Uint8Array(buffer).set(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength))
  return buffer
}

const WRITES = {
  'as it is': {},
  'through a conversion': {
    schema: defineSchema({ id: t.double(), price: t.double(), label: t.optional(t.string()) }),
  },
  sorted: { sortBy: ['id'] },
}

describe.each(BACKENDS)('on %s', backend => {
  test.each(Object.entries(SOURCES))('%s', async (_, [allocate, wrap, fault, code]) => {
    const outcomes = await sweep(8, () => {
      const buffer = holding(allocate, FILE)
      const source = wrap(buffer)
      return { work: () => readTable(source, { backend }), strike: () => fault(buffer), check }
    })
    expect(outcomes).toContain(code)
    expect(['right', code, 'SOURCE_CHANGED', 'NOT_PARQUET', 'TRUNCATED']).toEqual(expect.arrayContaining(outcomes))
  })

  test('a slice() that answers at once may use one buffer for every answer', async () => {
    const bytes = await encodeParquet(
      { a: COLUMNS.price, gap: COLUMNS.id, b: COLUMNS.price.map(x => -x) },
      { codec: 'none', encodings: { a: 'plain', gap: 'plain', b: 'plain' } },
    )
    const scratch = new Uint8Array(bytes.length)
    const slice = (start, end) => {
      scratch.set(bytes.subarray(start, end))
      return scratch.subarray(0, end - start)
    }
    const table = await readTable({ byteLength: bytes.length, slice }, { backend, columns: ['a', 'b'] })
    expect(table.column('a').toTypedArray()).toEqual(COLUMNS.price)
  })

  describe.each(Object.entries(WRITES))('a typed array that is written %s', (_, options) => {
    test.each([
      ['is transferred', plain, transfer],
      ['shrinks', resizable, shrink],
    ])('and %s', async (_, allocate, fault) => {
      const small = columnsOf(1000)
      const outcomes = await sweep(8, () => {
        const id = new Int32Array(holding(allocate, small.id))
        return {
          work: () => encodeParquet({ ...small, id }, { backend, rowGroupRows: 400, ...options }),
          strike: () => fault(id.buffer),
          check: async bytes => assertRows(await readTable(bytes), small.id),
        }
      })
      // A conversion copies at once. Before that, the columns differ in length.
      expect(outcomes).toContain(options.schema ? 'INVALID_ARGUMENT' : 'SOURCE_CHANGED')
    })
  })

  test('a typed array may be transferred once a writer has taken it', async () => {
    const parts = []
    const writer = createWriter(new WritableStream({ write: part => void parts.push(part) }), { backend })
    const id = COLUMNS.id.slice()
    await writer.write({ ...COLUMNS, id })
    transfer(id.buffer)
    await writer.close()
    check(await readTable(new Blob(parts)))
  })

  test('offsets that are written to during a write give a valid file or an error', async () => {
    const text = Array.from(COLUMNS.id, id => `the text of row ${id}`)
    const bytes = await encodeParquet({ text }, { encodings: { text: 'plain' } })
    const outcomes = await sweep(8, async () => {
      const table = await readTable(bytes, { backend })
      return {
        work: () => encodeParquet(table, { backend }),
        strike: () => table.column('text').chunks[0].offsets.fill(2 ** 30, ROWS / 2, ROWS / 2 + 1),
        check: async copy => expect((await readTable(copy)).column('text').toArray().join()).toBe(text.join()),
      }
    })
    expect(outcomes).toEqual(['INVALID_VALUE', 'right'])
  })
})

test('a source whose byteLength throws', async () => {
  const source = {
    get byteLength() {
      throw new Error('gone')
    },
    slice() {},
  }
  expect(await failureOf(() => readTable(source))).toMatchObject({ name: 'ParquetError', cause: { message: 'gone' } })
})
