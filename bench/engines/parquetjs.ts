// The same cursor loop on @dsnp/parquetjs and on our drop-in for it.
import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { type Engine, fromRows, ourVersion } from './engine.js'

type Library = typeof import('../../ts/compat/parquetjs/index.js')

const require = createRequire(import.meta.url)

const engineOf = ({ ParquetReader }: Library, version: string, threads: number): Engine => ({
  version,
  threads,
  operations: {
    async cursor(path) {
      const reader = await ParquetReader.openFile(path)
      const cursor = reader.getCursor()
      const rows = []
      for (let row = await cursor.next(); row; row = await cursor.next()) rows.push(row)
      await reader.close()
      return fromRows(rows)
    },
  },
})

export const dropIn = {
  load: () => engineOf(require('../../dist/node/parquetjs.cjs'), ourVersion(), availableParallelism()),
}

export const dsnp = {
  load: () => engineOf(require('@dsnp/parquetjs'), require('@dsnp/parquetjs/package.json').version, 1),
}
