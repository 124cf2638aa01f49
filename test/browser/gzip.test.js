import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { inflate } from '../../ts/platform/browser-gzip.ts'

const bytes = Uint8Array.from({ length: 200_000 }, (_, i) => Math.imul(i, i * 2654435761) >>> 24)

test.each([0, 1, 16_370, 100_000, 200_000])('two members, the first of %i bytes, make one page', async cut => {
  const page = Buffer.concat([gzipSync(bytes.subarray(0, cut)), gzipSync(bytes.subarray(cut))])
  expect(Buffer.from(await inflate(page, bytes.length)).equals(bytes)).toBe(true)
})

test('a page that is too long, is cut short or fails its checksum is damaged', async () => {
  const page = gzipSync(bytes)
  expect(await inflate(page, bytes.length - 1)).toBeNull()
  expect(await inflate(page.subarray(0, -1), bytes.length)).toBeNull()
  page[page.length - 8] ^= 1
  expect(await inflate(page, bytes.length)).toBeNull()
})
