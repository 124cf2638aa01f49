import { tableFromArrays, tableFromIPC, tableToIPC } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { format, stream } from '../../ts/convert/arrow/index.ts'
import { readAs, sampleTable, valuesOf, writeAs } from '../support/formats.js'

const table = await sampleTable()

describe.each(Object.entries({ file: format, stream }))('an Arrow %s', (kind, format) => {
  test('keeps every value of several tables', async () => {
    const bytes = await writeAs(format, [table, table])
    expect(valuesOf(await readAs(format, bytes, { chunkBytes: 7 }))).toEqual([...valuesOf(table), ...valuesOf(table)])
    expect(tableFromIPC(bytes).numRows).toBe(6)
  })

  test('without rows keeps its columns', async () => {
    const copy = await readAs(format, await writeAs(format, [], {}, table.schema))
    expect([copy.numRows, copy.columnNames]).toEqual([0, table.columnNames])
  })

  test('may use dictionaries', async () => {
    const bytes = tableToIPC(tableFromArrays({ word: ['a', 'b', 'a'] }), kind)
    expect((await readAs(format, bytes)).column('word').toArray()).toEqual(['a', 'b', 'a'])
  })

  test('that is cut short is refused', async () => {
    const bytes = await writeAs(format, [table, table])
    await expect(readAs(format, bytes.subarray(0, bytes.length / 2))).rejects.toMatchObject({ code: 'TRUNCATED' })
  })
})

test('text is not taken for Arrow', () => expect(readAs(format, 'name,price\n')).rejects.toThrow(/not an Arrow/))
