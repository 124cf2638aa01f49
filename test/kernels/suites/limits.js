import { test } from 'vitest'
import { Encoding, PageType, PhysicalType } from '../../../ts/format/enums.ts'
import { ByteWriter, concat, lengthPrefixed } from '../../support/byte-writer.js'
import { encodeDelta } from '../../support/encodings.js'
import { jobOf } from '../../support/pages.js'
import { expectFault, seeded } from '../checks.js'

const VALUE = new Uint8Array(100)
const page = (encoding, levelCount, ...parts) => ({ encoding: Encoding[encoding], levelCount, body: concat(parts) })
const plain = count => page('PLAIN', count, ...Array(count).fill(lengthPrefixed(VALUE)))
const deltas = (...numbers) => encodeDelta(seeded(), numbers.map(BigInt), 32)
const dictionary = { ...plain(1), type: PageType.DICTIONARY_PAGE }
const firstEntry = count => page('RLE_DICTIONARY', count, [1], new ByteWriter().varint(2 * count).finish(), [0])

/** Each comes to three values of 100 bytes. */
const EXPANDING = {
  PLAIN: [plain(1), plain(2)],
  'a dictionary with a PLAIN page after it': [dictionary, firstEntry(2), plain(1)],
  DELTA_LENGTH_BYTE_ARRAY: [page('DELTA_LENGTH_BYTE_ARRAY', 3, deltas(100, 100, 100), VALUE, VALUE, VALUE)],
  DELTA_BYTE_ARRAY: [page('DELTA_BYTE_ARRAY', 3, deltas(0, 100, 100), deltas(100, 0, 0), VALUE)],
}

export function limits(backend) {
  const expectOutcome = (pages, fields, fault) =>
    expectFault(backend, jobOf(seeded(), pages, { physicalType: PhysicalType.BYTE_ARRAY, ...fields }), fault)

  test.each(Object.entries(EXPANDING))('%s may reach byteLimit, but not pass it', async (_, pages) => {
    await expectOutcome(pages, { byteLimit: 300 }, undefined)
    await expectOutcome(pages, { byteLimit: 299 }, 'TOO_LARGE')
    await expectOutcome(pages, { byteLimit: 100, skipRows: 1, rowCount: 1 }, undefined)
  })

  test('byteLimit binds neither a dictionary with its indices, nor numbers', async () => {
    await expectOutcome([dictionary, firstEntry(50)], { byteLimit: 1 }, undefined)
    await expectOutcome([page('PLAIN', 25, VALUE)], { byteLimit: 1, physicalType: PhysicalType.INT32 }, undefined)
  })
}
