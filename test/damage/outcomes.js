// Reads a file in several ways, and says what came of each.
import { createHash } from 'node:crypto'
import { openParquet, ParquetError } from '../../dist/node/index.js'

export const BACKENDS = ['native', 'wasm', 'ts']
export const LOW_LIMITS = { decodedBytes: 2 ** 22 }
const MAX_BATCHES = 20

function plain(_, value) {
  if (typeof value === 'bigint' || Number.isNaN(value)) return String(value)
  return value instanceof Map ? [...value] : value
}

const digest = value =>
  createHash('sha1')
    .update(value instanceof Uint8Array ? value : JSON.stringify(value, plain))
    .digest('hex')

const READS = {
  // How requests are merged depends on timing, and so do their bytes.
  explain: async (file, filter) => ({ ...(await file.explain({ filter })), indexBytes: undefined }),
  async table(file) {
    const table = await file.read({ geometry: 'geojson' })
    return [digest(table.toRows()), digest(await table.toArrowIPC())]
  },
  filter: async (file, filter) => (await file.read({ filter })).toRows(),
  async take(file) {
    const rows = [file.numRows - 1, 1, Math.floor(file.numRows / 3)]
    return (await file.take(rows)).toRows()
  },
  async batches(file) {
    const batches = []
    for await (const batch of file.batches({ offset: 3, batchRows: 16 }))
      if (batches.push(batch.toRows()) === MAX_BATCHES) break
    return batches
  },
  metadata: file => file.metadata,
  rowCount: file => file.numRows,
}

function failure(error) {
  if (!(error instanceof ParquetError) || error.code === 'UNEXPECTED') throw error.cause ?? error
  return { code: error.code, reason: error.reason }
}

/** For each read `{ digest }` or `{ code, reason }`. Rejects with any error that was not foreseen. */
export async function outcomesOf({ bytes, filter, ...options }, backend, reads = Object.keys(READS)) {
  const { limits, decryption } = options
  const file = await openParquet(bytes, { backend, limits, decryption }).catch(failure)
  if (file.code) return { open: file }
  const outcomes = {}
  for (const name of reads) {
    try {
      outcomes[name] = { digest: digest(await READS[name](file, filter)) }
    } catch (error) {
      outcomes[name] = failure(error)
    }
  }
  await file.close()
  return outcomes
}
