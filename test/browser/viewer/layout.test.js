import { beforeAll, expect, test } from 'vitest'
import { copyTo } from '../../support/duckdb.js'
import { scratchFolder } from '../../support/files.js'
import { BOTH, eventually, serve, visitor } from './page.js'

const visit = visitor()
const FIFTY = scratchFolder()('fifty.parquet')
const BAND_HEIGHT = 26

beforeAll(() => copyTo(FIFTY, "SELECT range AS id, 'row ' || range AS label FROM range(102400)", 'ROW_GROUP_SIZE 2048'))

test('describes the column chunk under the pointer or the keys', async () => {
  const viewer = await visit([FIFTY])
  await viewer.tab('Layout')
  await viewer.text('.details').toMatch(/^id in row group 0/)
  await viewer.page.locator('canvas').hover({ position: { x: 220, y: 2.5 * BAND_HEIGHT } })
  await viewer.text('.details').toMatch(/^id in row group 2.*SNAPPY.*2,048.*4096.*6143/s)
  await viewer.page.getByRole('application').press('ArrowRight')
  await viewer.page.getByRole('application').press('Control+End')
  await viewer.text('.details').toContain('label in row group 49')
})

test.each(BOTH)(
  'on $name, the one row group that is read comes into view, filled where others are hollow',
  async screen => {
    const viewer = await visit([FIFTY], screen)
    await viewer.tab('Layout')
    await viewer.filter('id = 51300')
    await viewer.text('.plan').toContain('Skips 49 of 50 row groups')
    await viewer.text('.legend').toMatch(/Read\s+Skipped by statistics/)
    await viewer.text('.details').toMatch(/in row group 25\s+Filter\s+Read/)
    const isFilled = (canvas, y) =>
      canvas
        .getContext('2d')
        .getImageData(280, y, 14, 1)
        .data.every((alpha, at) => at % 4 < 3 || alpha > 128)
    const bands = [1, 2, 3].map(band => band * BAND_HEIGHT + 5)
    await eventually(() => Promise.all(bands.map(y => viewer.page.locator('canvas').evaluate(isFilled, y)))).toEqual([
      false,
      true,
      false,
    ])
    await viewer.filter('')
    await viewer.text('.legend').toContain('Dictionary')
  },
)

test('races WASM against TypeScript, and fetches no range twice', async () => {
  const server = await serve(FIFTY)
  const viewer = await visit([server.url])
  await viewer.row(0).toEqual(['0', 'row 0'])
  server.requests.length = 0
  await viewer.tab('Race')
  await viewer.click('Start')
  await viewer.text('.race').toMatch(/WASM\s+[\d.]+ ms\s+TypeScript\s+[\d.]+ ms.*all 102,400 rows and all 2 columns/s)
  const ranges = server.requests.map(({ headers }) => headers.range)
  expect(ranges).toEqual([...new Set(ranges)])
})
