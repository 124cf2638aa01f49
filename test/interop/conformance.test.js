import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { beforeAll, describe, expect, test } from 'vitest'
import { readTable } from '../../ts/index.ts'
import { FOLDERS_WITH_VALUES } from '../support/corpus.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { judge, notateTable } from './judge.js'

const SUFFIX = '.json.gz'
/** No unit of TIMESTAMP has both the range and the digits of its values. */
const UNWRITABLE = 'int96_from_spark.parquet'

const scratch = scratchFolder()

const namesIn = folder =>
  readdirSync(folder)
    .flatMap(name => (name.endsWith(SUFFIX) ? [name.slice(0, -SUFFIX.length)] : []))
    .filter(name => name !== UNWRITABLE)

/** A `*` stands for a value on which readers disagree. There, ours must survive. */
function expectedValues(source, ours) {
  const columns = JSON.parse(gunzipSync(readFileSync(source + SUFFIX)))
  return columns.map(([name, values], i) => [
    name,
    values.map((value, row) => (value === '*' ? ours[i][1][row] : value)),
  ])
}

test.each(FOLDERS_WITH_VALUES)('%s has conformance files', folder => {
  expect(namesIn(folder)).not.toEqual([])
})

describe.each(BACKENDS)('read and written again on %s', backend => {
  const cases = FOLDERS_WITH_VALUES.flatMap((folder, index) =>
    namesIn(folder).map(name => {
      const source = join(folder, name)
      const load = async () => ({ data: await readTable(source, { backend }), options: { backend } })
      return { name, source, load, path: scratch(`${backend}-${index}-${name}`) }
    }),
  )
  let inPyarrow
  beforeAll(async () => {
    inPyarrow = await judge('pyarrow', cases)
  })

  test.each(cases)('$name', async ({ source, path, load }) => {
    const original = notateTable((await load()).data)
    expect(inPyarrow(path)).toEqual(expectedValues(source, original))
    expect(notateTable(await readTable(path, { backend }))).toEqual(original)
  })
})
