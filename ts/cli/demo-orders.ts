// What the layout of a file is worth, measured on a million invented orders.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { backends, type ReadOptions, readTable, type WriteData, type WriteOptions, writeParquet } from '../index.js'

export const ORDER_COUNT = 1_000_000
const RUNS = 3
const USER_ID = 54_321

export interface Step {
  label: string
  milliseconds: number
  /** Written or read. */
  bytes: number
  rows: number
}

export interface Comparison {
  title: string
  steps: Step[]
}

function inventOrders(): WriteData {
  let state = 1
  const below = (limit: number): number => {
    state = (state * 48_271) % 2_147_483_647
    return state % limit
  }
  const pick = (words: string[]): string[] => Array.from({ length: ORDER_COUNT }, () => words[below(words.length)])
  return {
    order_id: new BigInt64Array(ORDER_COUNT).map((_, row) => BigInt(row)),
    country: pick(['US', 'IN', 'DE', 'BR', 'JP', 'GB', 'FR', 'CA']),
    category: pick(Array.from({ length: 20 }, (_, index) => `category-${index}`)),
    qty: new Int32Array(ORDER_COUNT).map(() => 1 + below(9)),
    price: new Float64Array(ORDER_COUNT).map(() => (100 + below(49_900)) / 100),
    user_id: new BigInt64Array(ORDER_COUNT).map(() => BigInt(below(100_000))),
    note: pick(['gift wrap', 'leave at door', 'call first', 'fragile', 'none']),
  }
}

export async function bestOf<T>(runs: number, work: () => Promise<T>): Promise<{ milliseconds: number; result: T }> {
  const start = performance.now()
  const result = await work()
  const milliseconds = performance.now() - start
  return {
    result,
    milliseconds: runs > 1 ? Math.min(milliseconds, (await bestOf(runs - 1, work)).milliseconds) : milliseconds,
  }
}

async function compareIn(folder: string): Promise<Comparison[]> {
  const orders = inventOrders()
  const write = async (label: string, name: string, options: WriteOptions): Promise<Step> => {
    const { milliseconds, result } = await bestOf(1, () => writeParquet(join(folder, name), orders, options))
    return { label, milliseconds, bytes: result.bytes, rows: result.rows }
  }
  const read = async (label: string, name: string, options: ReadOptions): Promise<Step> => {
    const { milliseconds, result } = await bestOf(RUNS, () => readTable(join(folder, name), options))
    return { label, milliseconds, bytes: result.stats.bytesRead, rows: result.numRows }
  }
  // Pure TypeScript has no ZSTD compressor.
  const hasZstd = (await backends()).some(({ name, loaded }) => loaded && name !== 'ts')
  const writes = [await write('Snappy', 'snappy', {})]
  if (hasZstd) writes.push(await write('ZSTD', 'zstd', { codec: 'zstd' }))
  writes.push(await write('Snappy, sorted by user_id', 'sorted', { sortBy: ['user_id'] }))
  const filter = { user_id: USER_ID }
  return [
    { title: 'Writing', steps: writes },
    {
      title: 'Reading',
      steps: [
        await read('all seven columns', 'snappy', {}),
        await read('one column, price', 'snappy', { columns: ['price'] }),
      ],
    },
    {
      title: `Finding user_id = ${USER_ID}`,
      steps: [await read('before sorting', 'snappy', { filter }), await read('after sorting', 'sorted', { filter })],
    },
  ]
}

export async function compareLayouts(): Promise<Comparison[]> {
  const folder = await mkdtemp(join(tmpdir(), 'marquetry-demo-'))
  try {
    return await compareIn(folder)
  } finally {
    await rm(folder, { recursive: true })
  }
}
