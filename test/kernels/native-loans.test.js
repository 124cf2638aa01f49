// Which buffers of a result the addon lends, and which it copies into V8's own memory.
import { expect, test } from 'vitest'
import { freeNativeReply } from '../../ts/backend/native.ts'
import { encodeParquet, readTable } from '../../ts/index.ts'
import { times } from '../support/random.js'

/** The addon can take back only what it has lent. */
function isLent(bytes) {
  freeNativeReply(bytes)
  return bytes.byteLength === 0
}

test.each([
  [40_000, true],
  [400, false],
])('the small dictionary of %i rows is lent: %s', async (rowCount, expected) => {
  const file = await encodeParquet(times(rowCount, id => ({ kind: `k${id % 7}` })))
  const table = await readTable(file, { backend: 'native' })
  const [{ dictionary }] = table.column('kind').chunks
  expect([dictionary.values, dictionary.offsets].map(isLent)).toEqual([expected, expected])
})
