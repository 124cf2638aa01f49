import { isUtf8 } from 'node:buffer'
import fc from 'fast-check'
import { describe, test } from 'vitest'
import { Encoding } from '../../../ts/format/enums.ts'
import { concat } from '../../support/byte-writer.js'
import { requiredColumn, utf8Bytes } from '../../support/columns.js'
import { buildCase } from '../../support/jobs.js'
import { range } from '../../support/random.js'
import { expectFault, expectResult, expectRoundTrip, forAll, seeded } from '../checks.js'

const INVALID = {
  'a lone continuation': [0x80],
  'an overlong pair': [0xc1, 0xbf],
  'an overlong triple': [0xe0, 0x9f, 0xbf],
  'an overlong quadruple': [0xf0, 0x8f, 0xbf, 0xbf],
  'a surrogate': [0xed, 0xa0, 0x80],
  'a code point past U+10FFFF': [0xf4, 0x90, 0x80, 0x80],
  'a lead byte past F4': [0xf5, 0x80, 0x80, 0x80],
  'a pair cut short': [0xc3],
  'a triple cut short': [0xe8, 0xaa],
  'a quadruple cut short': [0xf0, 0x9f, 0x99],
  'one continuation too many': [0xc3, 0xa9, 0xa9],
}
const EDGE_BYTES = [
  0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff,
]

const ascii = length => utf8Bytes('x'.repeat(length))
const text = values => requiredColumn('BYTE_ARRAY', values, true)

function validation(backend, encoding) {
  const expectInvalid = (values, label) =>
    expectFault(backend, buildCase(seeded(), text(values), { encoding }).job, 'INVALID_UTF8', label)

  test.each(Object.entries(INVALID))('%s is refused wherever it lies', async (_, bytes) => {
    for (const before of range(0, 66)) {
      for (const after of [0, 70]) await expectInvalid([concat([ascii(before), bytes, ascii(after)])], `at ${before}`)
    }
  })

  test('a character split over two values is refused', async () => {
    for (const bytes of ['é', '語', '🙂'].map(utf8Bytes)) {
      for (const cut of range(1, bytes.length - 1)) {
        const [head, tail] = [concat([ascii(30), bytes.slice(0, cut)]), bytes.slice(cut)]
        await expectInvalid([head, tail])
        await expectInvalid([head, ascii(0), tail])
      }
    }
  })

  test('the verdict is that of Node', () => {
    const shapes = { bytes: fc.array(fc.constantFrom(...EDGE_BYTES), { maxLength: 4 }), before: fc.nat(70) }
    return forAll(300, shapes, (random, { bytes, before }) => {
      const values = [utf8Bytes('é'), concat([ascii(before), bytes]), ascii(200)]
      return isUtf8(values[1]) ? expectRoundTrip(backend, random, text(values), { encoding }) : expectInvalid(values)
    })
  })
}

export function utf8(backend) {
  const encodings = ['PLAIN', 'RLE_DICTIONARY', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']
  describe.each(encodings)('%s', name => validation(backend, Encoding[name]))

  const values = [ascii(3), Uint8Array.of(0xff), ascii(5)]

  test('a value that is not returned is not checked', () =>
    expectResult(backend, buildCase(seeded(), text(values), { select: row => row !== 1 })))

  test('a dictionary entry is checked even if no row uses it', () => {
    const column = { ...text([values[0]]), entries: values }
    return expectFault(backend, buildCase(seeded(), column, { encoding: Encoding.RLE_DICTIONARY }).job, 'INVALID_UTF8')
  })
}
