// Files of other programs have no checksums on their headers, so a header is checked against the chunk's totals.
import { writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { PageType } from '../../ts/format/enums.ts'
import { openParquet, readRows } from '../../ts/index.ts'
import { BACKENDS, buildFile, primitive, requiredPage, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const inScratch = scratchFolder()

function fileWith(pageCount, pageRows, change) {
  const pages = times(pageCount, page => requiredPage(times(pageRows, row => page * pageRows + row)))
  const damaged = pages.with(1, { ...pages[1], ...change })
  return buildFile(
    ['id', 'copy'].map(name => primitive('REQUIRED', 'INT32', name)),
    [
      {
        rowCount: pageCount * pageRows,
        chunks: [{ pages }, { pages: damaged, meta: { 5: BigInt(pageCount * pageRows) } }],
      },
    ],
  )
}

describe.each(BACKENDS)('on %s', backend => {
  describe.each([
    [12, 100],
    [12, 10_000],
    [200, 1000],
  ])('with %i pages of %i rows', (pageCount, pageRows) => {
    const id = 3 * pageRows + 5
    const reads = [
      source => readRows(source, { backend, filter: { id } }),
      source => readRows(source, { backend, offset: id, limit: 1 }),
      async source => {
        const file = await openParquet(source, { backend })
        return (await file.take([id]).finally(() => file.close())).toRows()
      },
    ]

    test('a sound file gives the row', async () => {
      for (const read of reads) expect(await read(fileWith(pageCount, pageRows, {}))).toEqual([{ id, copy: id }])
    })

    test.each([
      ['a lower count', { levelCount: pageRows - 4 }],
      ['a higher count', { levelCount: pageRows + 4 }],
      ['another type', { type: PageType.INDEX_PAGE }],
    ])('%s in a page that is passed over does not give another row', async (_, change) => {
      const bytes = fileWith(pageCount, pageRows, change)
      writeFileSync(inScratch('damaged.parquet'), bytes)
      for (const source of [bytes, inScratch('damaged.parquet')])
        for (const read of reads) await expect(read(source)).rejects.toMatchObject({ code: 'CORRUPT_PAGE' })
    })
  })
})
