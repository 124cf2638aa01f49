import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { openParquet, readRows, readTable } from '../../ts/index.ts'
import { BACKENDS, fixture } from '../support/files.js'
import { notate } from '../support/notation.js'

const names = readdirSync(fixture('.')).flatMap(name => (name.endsWith('.json.gz') ? [name.slice(0, -8)] : []))

describe.each(BACKENDS)('what pyarrow reads from files of other writers, on %s', backend => {
  test.each(names)('%s', async name => {
    const expected = JSON.parse(gunzipSync(readFileSync(fixture(`${name}.json.gz`))))
    const table = await readTable(fixture(name), { backend })
    const rows = await readRows(fixture(name), { backend })
    expect(table.columnNames).toEqual(expected.map(([column]) => column))
    for (const [column, values] of expected) {
      expect(notate(table.column(column).toArray())).toEqual(values)
      expect(notate([...table.column(column)])).toEqual(values)
      expect(values.map((_, row) => notate(table.column(column).get(row)))).toEqual(values)
      expect(rows.map(row => notate(row[column]))).toEqual(values)
      expect(table.column(column).nullCount).toBe(values.filter(value => value === null).length)
    }

    const file = await openParquet(fixture(name), { backend })
    const batches = []
    for await (const batch of file.batches({ offset: 1, batchRows: 7 })) batches.push(...batch.toRows())
    await file.close()
    expect(notate(batches)).toEqual(notate(rows.slice(1)))
  })
})
