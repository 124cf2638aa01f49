import { expect, test } from 'vitest'
import { encodeParquet, openParquet } from '../../ts/index.ts'
import { bytesSource } from '../../ts/io/memory.ts'
import { loadFooter } from '../../ts/read/file/load-footer.ts'
import { withFooter } from '../../ts/read/file/open.ts'
import { READ_RULES, resolveOptions } from '../../ts/read/file/options.ts'
import { emptyStats } from '../../ts/read/file/stats.ts'
import { scannableFile } from '../../ts/read/scan/parts.ts'
import { scan } from '../../ts/read/scan/scan.ts'
import { times } from '../support/random.js'

async function scanOf(given, reduce, changePlan = plan => plan) {
  const options = resolveOptions(given, READ_RULES)
  const stats = emptyStats()
  const source = bytesSource(await encodeParquet({ id: times(30, Number) }, { rowGroupRows: 10 }))
  const file = scannableFile(withFooter(source, await loadFooter(source, { traffic: stats }, options), options))
  const plan = async (...args) =>
    (await file.plan(...args)).map(part => ({ ...part, plans: part.plans.map(changePlan) }))
  const request = { fields: file.columns.schema.fields, options, stats, isStreaming: true }
  const results = []
  for await (const result of scan({ ...file, plan }, request, reduce)) results.push(result)
  return results
}

const rowNumbersOf = ({ origin, rowCount }) => [...origin.rowNumbers(0, rowCount)]

test('slices are reduced without waiting for those before them, and their results come in order', async () => {
  let onLastSlice
  const lastSlice = new Promise(resolve => (onLastSlice = resolve))
  const firstRows = await scanOf({}, async batch => {
    const [first] = rowNumbersOf(batch)
    if (first === 20) onLastSlice()
    await lastSlice
    return first
  })
  expect(firstRows).toEqual([0, 10, 20])
})

test('rows that the plan leaves out stay out under a filter, an offset and a limit', async () => {
  const options = { filter: { id: { $gt: 1 } }, offset: 1, limit: 6 }
  const batches = await scanOf(options, rowNumbersOf, plan => ({ ...plan, cuts: [0, 4, 8, 10] }))
  expect(batches).toEqual([
    [3, 8, 9],
    [10, 11, 12],
  ])
})

test('a row group that is still being fetched does not count as read', async () => {
  const ids = Float64Array.from({ length: 600_000 }, (_, index) => Math.sin(index))
  const bytes = await encodeParquet({ id: ids, unread: ids }, { rowGroupRows: 300_000, codec: 'none' })
  let heldFrom = bytes.length
  const slice = (start, end) => (end > heldFrom ? new Promise(() => {}) : bytes.subarray(start, end))
  const file = await openParquet({ byteLength: bytes.length, slice })
  heldFrom = file.metadata.rowGroups[1].columns[0].byteOffset
  const batches = file.batches({ columns: ['id'] })
  const { value: first } = await batches.next()
  await batches.return()
  await file.close()
  expect(first.stats.rowGroupsRead).toBe(1)
})
