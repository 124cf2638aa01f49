import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeDataset } from '../../../ts/index.ts'
import { folderMaker } from '../../dataset/folders.js'
import { query } from '../../support/duckdb.js'
import { add, commits, ids, metaData, protocol, storedVector } from '../../tables/delta-logs.js'
import { BOTH, visitor } from './page.js'

const visit = visitor()
const folderWith = folderMaker()

test.each(BOTH)("on $name, a folder shows its partition values, and each row's file", async screen => {
  const folder = await folderWith({ 'day=a/x.parquet': ids(3, 1), 'day=b/y.parquet': ids(2, 4) })
  const viewer = await visit([folder], screen)
  await viewer.keys('ArrowDown', 's')
  await viewer.rowNumbers(3).toEqual(['day=a/x.parquet1', 'day=b/y.parquet0', 'day=a/x.parquet0'])
  await viewer.row(1).toEqual(['2', 'b'])
  await viewer.text('.place').toBe('Row 1 of day=a/x.parquet')
  await viewer.filter("day = 'b'")
  await viewer.text('.tally b').toBe('2 matches')
  await viewer.tab('Layout')
  await viewer.text('.plan').toContain('Skips 1 of 2 row groups')
  await viewer.text('.details').toContain('day=b/y.parquet')

  await writeDataset(folder, [{ id: 5, day: 'c' }], { partitionBy: ['day'] })
  await viewer.page.reload()
  await viewer.text('.tally').toBe('5 rows')
  await (await visit([join(folder, '*/y.parquet')], screen)).text('.tally').toBe('2 rows')
})

test('a table leaves out its deleted rows, and opens at an earlier version', async () => {
  const vector = storedVector([0, 2])
  const folder = await folderWith({
    a: ids(1),
    b: ids(10, 11, 12, 13),
    [vector.path]: vector.bytes,
    ...commits(
      [
        protocol('deletionVectors'),
        metaData({ id: 'integer', day: 'string' }, ['day']),
        add('a', { partitionValues: { day: 'x' } }),
      ],
      [add('b', { partitionValues: { day: 'y' }, deletionVector: vector.descriptor })],
    ),
  })
  const viewer = await visit([folder])
  await viewer.text('.tally').toBe('3 rows')
  await viewer.rowNumbers(9).toEqual(['a0', 'b1', 'b3'])
  await viewer.row(2).toEqual(['13', 'y'])
  await viewer.filter('id > 5')
  await viewer.text('.tally b').toBe('2 matches')
  await viewer.keys('ArrowDown', 's')
  await viewer.text('.tally').toContain('ascending')
  await viewer.keys('s', 'p')
  await viewer.rowNumbers(9).toEqual(['b3', 'b1'])
  await viewer.text('.profile dl').toMatch(/Min\s+11\s+Max\s+13/)
  expect(await query(`FROM read_parquet('${await viewer.save('Parquet')}')`)).toEqual([
    { id: 13, day: 'y' },
    { id: 11, day: 'y' },
  ])
  await viewer.tab('Schema')
  await viewer.text('.summary').toMatch(/Format\s+Delta\s+Version\s+1/)
  await (await visit([folder, '--version', '0'])).text('.tally').toBe('1 row')
})
