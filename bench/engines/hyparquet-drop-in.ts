import { availableParallelism } from 'node:os'
import { type Engine, fromRows, ourVersion } from './engine.js'

const BUILT = new URL('../../dist/node/hyparquet.js', import.meta.url)

export async function load(): Promise<Engine> {
  const { asyncBufferFromFile, parquetReadObjects }: typeof import('../../ts/compat/hyparquet/index.js') = await import(
    BUILT.href
  )
  return {
    version: ourVersion(),
    threads: availableParallelism(),
    operations: {
      objects: async (path, { columns }) =>
        fromRows(await parquetReadObjects({ file: await asyncBufferFromFile(path), columns })),
    },
  }
}
