import { createHash } from 'node:crypto'
import { expect, test, vi } from 'vitest'
import { writeParquet } from '../../ts/index.ts'
import { serveBucket } from '../support/s3-mock.js'

vi.mock('#network', async load => ({ ...(await load()), md5: undefined }))

test('without MD5, as in a browser, an upload signs the SHA-256 of its body', async () => {
  const hashes = []
  const { s3 } = await serveBucket(undefined, ({ headers, body }) => {
    hashes.push([headers['x-amz-content-sha256'], createHash('sha256').update(body).digest('hex')])
    return [200]
  })
  await writeParquet('s3://bucket/a', [{ id: 1 }], { s3 })
  const [[sent, actual]] = hashes
  expect(sent).toBe(actual)
})
