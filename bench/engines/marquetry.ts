import { availableParallelism } from 'node:os'
import { fromTable } from './decoded.js'
import { type Engine, fromRows, ourVersion } from './engine.js'
import type { OurEngine } from './index.js'

const BUILT = new URL('../../dist/node/index.js', import.meta.url)

export async function load(backend: OurEngine): Promise<Engine> {
  const { readRows, readTable }: typeof import('../../ts/index.js') = await import(BUILT.href)
  return {
    version: ourVersion(),
    threads: backend === 'native' ? availableParallelism() : 1,
    operations: {
      columns: async (path, { columns }) => fromTable(await readTable(path, { columns, backend })),
      objects: async (path, { columns }) => fromRows(await readRows(path, { columns, backend })),
    },
  }
}
