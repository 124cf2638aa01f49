import { availableParallelism } from 'node:os'
import type { ParquetFile } from '../../ts/index.js'
import { fromTable } from './decoded.js'
import { type Engine, fromRows, ourVersion } from './engine.js'
import type { OurEngine } from './index.js'

const BUILT = new URL('../../dist/node/index.js', import.meta.url)

export async function load(backend: OurEngine): Promise<Engine> {
  const { openDataset, openParquet, readRows, readTable, writeParquet }: typeof import('../../ts/index.js') =
    await import(BUILT.href)
  let file: ParquetFile | undefined
  // Each call takes other rows, and every run the same ones.
  let state = 1
  const nextRandom = (): number => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  return {
    version: ourVersion(),
    threads: backend === 'ts' ? 1 : availableParallelism(),
    async prepareWrite(source) {
      const table = await readTable(source, { backend })
      return (destination, codec) => writeParquet(destination, table, { codec, backend })
    },
    rowWriter: rows => (destination, codec) => writeParquet(destination, rows, { codec, backend }),
    operations: {
      async columns(path, { columns, isFolder }) {
        const options = { columns, backend }
        return fromTable(await (isFolder ? (await openDataset(path, options)).read() : readTable(path, options)))
      },
      async lookup(path, { equals }) {
        return fromTable(await readTable(path, { filter: equals && { [equals.column]: equals.value }, backend }))
      },
      async take(path, { rowCount = 1 }) {
        file ??= await openParquet(path, { backend })
        const { numRows } = file
        return fromTable(await file.take(Array.from({ length: rowCount }, () => Math.floor(nextRandom() * numRows))))
      },
      objects: async (path, { columns }) => fromRows(await readRows(path, { columns, backend })),
    },
  }
}
