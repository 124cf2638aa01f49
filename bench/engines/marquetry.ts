import { availableParallelism } from 'node:os'
import { type Engine, fromRows, ourVersion } from './engine.js'
import type { OurEngine } from './index.js'

const BUILT = new URL('../../dist/node/index.js', import.meta.url)

export async function load(backend: OurEngine): Promise<Engine> {
  const { readRows, readTable }: typeof import('../../ts/index.js') = await import(BUILT.href)
  return {
    version: ourVersion(),
    threads: backend === 'native' ? availableParallelism() : 1,
    operations: {
      async columns(path, { columns }) {
        const table = await readTable(path, { columns, backend })
        const row = (index: number) =>
          Object.fromEntries(table.columnNames.map(name => [name, table.column(name).get(index)]))
        return { rowCount: table.numRows, row }
      },
      objects: async (path, { columns }) => fromRows(await readRows(path, { columns, backend })),
    },
  }
}
