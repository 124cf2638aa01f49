import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { convert } from '../../ts/convert/index.ts'
import { readTable } from '../../ts/index.ts'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { notateTable } from './judge.js'

const CODECS = ['zlib', 'snappy', 'lz4', 'zstd']
const NAMES = [
  ...['uncompressed', ...CODECS].flatMap(codec => [`pyarrow-${codec}-0.11`, `pyarrow-${codec}-0.12`]),
  ...[...CODECS, 'Los_Angeles', 'Kolkata', 'Lord_Howe', 'Berlin', 'GMT+0800'].map(name => `spark-${name}`),
]

const path = scratchFolder()

beforeAll(() => promisify(execFile)(PYTHON, [fileURLToPath(new URL('orc.py', import.meta.url)), path('')]))

test.each(NAMES)('%s.orc has the rows that its writer says', async name => {
  const expected = notateTable(await readTable(path(`${name}.parquet`)))
  for (const backend of /snappy|lz4|zstd/.test(name) ? BACKENDS : ['auto']) {
    await convert(path(`${name}.orc`), path('ours.parquet'), { backend })
    const found = notateTable(await readTable(path('ours.parquet')))
    expect(found.map(([column, values]) => [column, values.length])).toEqual(
      expected.map(([column, values]) => [column, values.length]),
    )
    for (const [index, [column, values]] of expected.entries()) {
      const row = values.findIndex((value, at) => JSON.stringify(value) !== JSON.stringify(found[index][1][at]))
      expect(found[index][1][row], `${column}, row ${row}, on ${backend}`).toEqual(values[row])
    }
  }
})
