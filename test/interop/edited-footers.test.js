// Programs that edit the footer of a file of ours must not leave a stale checksum in it.
import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { openDataset, readMetadata, readRows, writeParquet } from '../../ts/index.ts'
import { scratchFolder } from '../support/files.js'

const scratch = scratchFolder()
const rows = [1.5, 2.5, 3.5].map(price => ({ price }))
const python = (path, ...lines) =>
  execFileSync(PYTHON, ['-c', ['import sys', 'path = sys.argv[1]', ...lines].join('\n'), path])

// fastparquet does not truncate the file, so after the first two edits the end of the old footer is still there.
test.each(['', 'you', 'somebody with a long name'])('fastparquet sets a key to "%s" in place', async owner => {
  const path = scratch(`key-${owner.length}.parquet`)
  await writeParquet(path, rows, { metadata: { owner: 'her' } })
  python(path, 'from fastparquet import update_file_custom_metadata as update', `update(path, {"owner": "${owner}"})`)
  expect(JSON.stringify(await readMetadata(path))).toContain(`"owner":"${owner}"`)
  expect(await readRows(path)).toEqual(rows)
})

test('fastparquet appends a row group', async () => {
  const path = scratch('appended.parquet')
  // fastparquet cannot append to a file without key-value metadata.
  await writeParquet(path, rows, { metadata: { owner: 'her' } })
  python(path, 'import fastparquet, pandas', 'fastparquet.write(path, pandas.DataFrame({"price": [9.5]}), append=True)')
  expect(await readRows(path)).toEqual([...rows, { price: 9.5 }])
})

test('pyarrow copies the footer into a summary', async () => {
  const folder = scratch('summarised')
  mkdirSync(folder)
  await writeParquet(`${folder}/a.parquet`, rows)
  python(
    folder,
    'from pyarrow.parquet import read_metadata',
    'footer = read_metadata(path + "/a.parquet")',
    'footer.set_file_path("a.parquet")',
    'footer.write_metadata_file(path + "/_metadata")',
  )
  const dataset = await openDataset(`${folder}/_metadata`)
  expect((await dataset.read()).toRows()).toEqual(rows)
})
