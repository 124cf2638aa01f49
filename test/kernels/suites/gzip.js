// node:zlib is the judge, of what a page holds and of whether it is damaged.
import { constants, deflateRawSync, gunzipSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { test } from 'vitest'
import { PageFlag } from '../../../ts/backend/contract.ts'
import { Codec } from '../../../ts/format/enums.ts'
import { crc32 } from '../../../ts/support/crc32.ts'
import { concat } from '../../support/byte-writer.js'
import { expand } from '../../support/codecs.js'
import { range } from '../../support/random.js'
import { expectFault, expectResult, forAll, seeded } from '../checks.js'
import { bytesCase } from './codecs.js'

const STRATEGIES = ['Z_DEFAULT_STRATEGY', 'Z_FILTERED', 'Z_HUFFMAN_ONLY', 'Z_RLE', 'Z_FIXED']
const HEADER_CRC = 2
const HEADER_FIELDS = [
  [4, [3, 0, 1, 0, 2]],
  [8, [65, 66, 0]],
  [16, [67, 0]],
]

const CONTENTS = {
  noise: (random, size) => random.bytes(size),
  zeros: (_, size) => new Uint8Array(size),
  // Rare bytes get the longest codes.
  skewed: (random, size) => Uint8Array.from({ length: size }, () => Math.clz32(random.bits(30)) * 8 + random.bits(2)),
  repeats(random, size) {
    const sequences = []
    for (let position = 0; position < size; ) {
      const literals = random.skewed(1, 40)
      const distance = random.skewed(1, Math.min(position + literals, 32_768))
      sequences.push({ literals, distance, length: random.skewed(3, 300) })
      position += literals + sequences.at(-1).length
    }
    return expand(random, sequences, 0)
  },
}

function withHeaderFlags(member, flags) {
  const fields = HEADER_FIELDS.flatMap(([flag, bytes]) => (flags & flag ? bytes : []))
  const header = Uint8Array.of(0x1f, 0x8b, 8, flags, ...member.subarray(4, 10), ...fields)
  const crc = crc32(header)
  return concat([header, Uint8Array.from(flags & HEADER_CRC ? [crc, crc >> 8] : []), member.subarray(10)])
}

function gunzipOrNull(body) {
  try {
    return gunzipSync(body)
  } catch {
    return null
  }
}

export function gzip(backend) {
  const random = seeded()
  const caseOf = (data, body) => bytesCase(random, data, { body, flags: PageFlag.COMPRESSED }, Codec.GZIP)
  const expectRead = (data, body, label) => expectResult(backend, caseOf(data, body), label)
  const expectRefused = (data, body, label) => expectFault(backend, caseOf(data, body).job, 'BAD_COMPRESSION', label)
  const text = CONTENTS.skewed(random, 300)

  test('any level, strategy and size of block', () => {
    const shapes = {
      content: fc.constantFrom(...Object.keys(CONTENTS)),
      maxSize: fc.constantFrom(20, 3000, 150_000),
      level: fc.nat(9),
      memLevel: fc.constantFrom(1, 8, 9),
      strategy: fc.constantFrom(...STRATEGIES.map(name => constants[name])),
    }
    return forAll(300, shapes, (random, { content, maxSize, ...options }) => {
      const data = CONTENTS[content](random, random.between(1, maxSize))
      return expectRead(data, gzipSync(data, options))
    })
  })

  test('every set of header fields, but no reserved flag', async () => {
    for (const flags of range(0, 31)) await expectRead(text, withHeaderFlags(gzipSync(text), flags), `flags ${flags}`)
    for (const flags of [32, 64, 128]) await expectRefused(text, withHeaderFlags(gzipSync(text), flags))
  })

  test('members are joined, empty ones too, and only zeros start padding', async () => {
    const members = [text.subarray(0, 99), '', text.subarray(99), ''].map(part => gzipSync(part))
    for (const size of [0, 1, 30]) await expectRead(text, concat([...members, new Uint8Array(size)]))
    await expectRefused(text, concat([...members, Uint8Array.of(1)]))
  })

  test('a member cannot copy from the one before it', async () => {
    const member = gzipSync(text)
    const copy = deflateRawSync(text, { dictionary: text })
    await expectRefused(concat([text, text]), concat([member, member.subarray(0, 10), copy, member.subarray(-8)]))
  })

  test.each([
    ['stored', { level: 0 }],
    ['fixed', { strategy: constants.Z_FIXED }],
    ['dynamic', {}],
  ])('a %s block of another size, cut anywhere, or with any bit flipped', async (_, options) => {
    const body = withHeaderFlags(gzipSync(text, options), HEADER_CRC)
    for (const size of [text.length - 1, text.length + 1]) await expectRefused(new Uint8Array(size), body)
    for (const size of range(0, body.length - 1)) await expectRefused(text, body.subarray(0, size), `${size} bytes`)
    for (const bit of range(0, 8 * body.length - 1)) {
      const damaged = body.with(bit >> 3, body[bit >> 3] ^ (1 << (bit & 7)))
      await (gunzipOrNull(damaged) ? expectRead : expectRefused)(text, damaged, `bit ${bit}`)
    }
  })
}
