import { beforeAll, describe, expect, test } from 'vitest'
import { copyTo } from '../../support/duckdb.js'
import { scratchFolder } from '../../support/files.js'
import { BOTH, eventually, MARKUP, SAMPLE, SCREENS, visitor } from './page.js'

const visit = visitor()
const scratch = scratchFolder()
const TEXTS = scratch('texts.parquet')
const LONG_NAME = 'a_long_column_name_'.repeat(6)

beforeAll(() =>
  copyTo(
    TEXTS,
    `SELECT repeat('line ' || range || chr(10), 200) || 'end' AS ${LONG_NAME}, {big: 9007199254740993, tags: ['a, "b"']} AS item
      FROM range(50)`,
  ),
)

describe.each(SCREENS)('on $name', screen => {
  test('the rows keep most of the window under a filter, and the page has the colours asked for', async () => {
    const viewer = await visit([SAMPLE], screen)
    await viewer.filter("country = 'DE' and total > 200")
    await viewer.text('.tally').toBe('103 matches in 5,000 rows')
    expect((await viewer.box('[role=grid]')).height).toBeGreaterThan(0.65 * screen.viewport.height)
    for (const part of ['.top', '.toolbar', '[role=grid]', '.status-bar'])
      expect(await viewer.isInWindow(part)).toBe(true)
    const background = await viewer.page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    expect(Number(/\d+/.exec(background)) > 128).toBe(screen.colorScheme === 'light')
  })

  test('a long text shows its lines from the top, in a wide box, and leaves room for rows', async () => {
    const viewer = await visit([TEXTS], screen)
    const output = viewer.page.locator('output')
    await viewer.cell(0, 0).click()
    await viewer.text('output').toBe(`${'line 0\n'.repeat(200)}end`)
    expect((await viewer.box('output')).width).toBeGreaterThan(250)
    expect(await viewer.isInWindow('output')).toBe(true)
    expect((await viewer.box('[role=grid]')).height).toBeGreaterThan(180)
    await output.evaluate(box => box.scrollTo(0, 500))
    await viewer.keys('ArrowDown')
    await viewer.text('output').toMatch(/^line 1\n/)
    expect(await output.evaluate(box => [box.scrollTop, getComputedStyle(box).resize])).toEqual([0, 'vertical'])
    await viewer.keys('ArrowRight')
    await viewer.text('output').toBe('{\n  "big": 9007199254740993,\n  "tags": [\n    "a, \\"b\\""\n  ]\n}')
  })
})

test.each(BOTH)('on $name, the keyboard alone filters, selects, copies, sorts and changes tabs', async screen => {
  const viewer = await visit([SAMPLE], screen)
  const { keyboard } = viewer.page
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key)
  }
  await press('/')
  await keyboard.type('total > 250')
  await press('Enter')
  await viewer.text('.tally').toContain('matches')
  await press('Tab', 'Tab', 'Tab', 'Tab', 'ArrowDown')
  await eventually(() => viewer.grid.getAttribute('aria-activedescendant')).toBe('cell-0-0')
  await press('End', 'ArrowLeft', 's')
  await viewer.text('.tally').toContain('by total ascending')
  await viewer.text('output').toMatch(/^250\.\d\d$/)
  await press('Control+c')
  await eventually(() => viewer.page.evaluate(() => navigator.clipboard.readText())).toMatch(/^250\.\d\d$/)
  await press('Escape')
  expect(await viewer.page.locator('.inspector').isVisible()).toBe(false)
  await viewer.page.getByRole('tab', { name: 'Rows' }).press('ArrowRight')
  await viewer.text('.schema').toContain('decimal(9, 2)')
})

test('shows exact values, and markup as text everywhere', async () => {
  const select = `SELECT '${MARKUP}' AS "<u>name</u>", 9007199254740993 AS big, -12.30 AS price, '\\x00\\xff'::BLOB AS bytes, NULL::INT AS nothing`
  const viewer = await visit([
    await copyTo(scratch('small.parquet'), select, `KV_METADATA {'<u>key</u>': '${MARKUP}'}`),
  ])
  await viewer.row(0).toEqual([MARKUP, '9007199254740993', '-12.30', '0x00ff', 'null'])
  await viewer.keys('ArrowDown', 'p')
  await viewer.text('.commonest').toContain(MARKUP)
  await viewer.text('output').toBe(MARKUP)
  await viewer.goToColumn('<u>name</u>')
  await viewer.filter(MARKUP)
  await viewer.text('#filter-fault pre').toBe(MARKUP)
  await viewer.tab('Layout')
  await viewer.text('.details').toContain(MARKUP)
  await viewer.tab('Schema')
  await viewer.page.getByText('<u>key</u>').click()
  await viewer.text('.metadata pre').toBe(MARKUP)
  expect(await viewer.page.locator('main :is(img, u)').count()).toBe(0)
})

test('columns widen for values that grow, and use the spare room before any is cut', async () => {
  const select = `SELECT IF(range < 3000, 1, 1.2345678901234e-10)::DOUBLE AS tiny, repeat('x', IF(range < 3000, 1, 90)) AS text FROM range(4000)`
  const viewer = await visit([await copyTo(scratch('growing.parquet'), select)])
  await viewer.row(0).toEqual(['1', 'x'])
  await viewer.grid.evaluate(grid => grid.scrollTo(0, grid.scrollHeight))
  await viewer.row(3999).toEqual(['1.2345678901234e-10', 'x'.repeat(90)])
  const isCut = cells => cells.some(cell => cell.scrollWidth > cell.clientWidth)
  expect(await viewer.page.getByRole('gridcell').evaluateAll(isCut)).toBe(false)
})

test.each(BOTH)('on $name, columns are resized by the pointer and by keys', async screen => {
  const viewer = await visit([SAMPLE], screen)
  await viewer.text('#cell-0-0').toBe('9007199254740993')
  const width = () => eventually(async () => (await viewer.box('#cell-0-0')).width)
  const [fitted, { x, y }] = [(await viewer.box('#cell-0-0')).width, await viewer.box('.handle')]
  const { mouse } = viewer.page
  await mouse.move(x + 3, y + 9)
  await mouse.down()
  await mouse.move(x + 53, y + 9)
  await mouse.up()
  await width().toBe(fitted + 50)
  await viewer.keys('ArrowDown', '-')
  await width().toBe(fitted + 26)
  await viewer.page.locator('.handle').first().dblclick()
  await width().toBe(fitted)
  await viewer.text('.tally').toBe('5,000 rows')
})

test.each(BOTH)('on $name, one of 2,000 columns is found, and columns are hidden', async screen => {
  const columns = Array.from({ length: 2000 }, (_, index) => `'v${index}' AS Col${index}`)
  const viewer = await visit([await copyTo(scratch('wide.parquet'), `SELECT ${columns}`)], screen)
  await viewer.goToColumn('Col1234')
  await viewer.text('[role=gridcell][aria-selected=true]').toBe('v1234')
  expect(await viewer.page.getByRole('gridcell').count()).toBeLessThan(30)
  await viewer.keys('h')
  await viewer.text('output').toBe('v1235')
  await viewer.page.getByRole('button', { name: /^Columns/ }).click()
  await viewer.page.getByLabel('Find a column').fill('col1999')
  await viewer.click('Show only these')
  await viewer.row(0).toEqual(['v1999'])
  await viewer.page.getByLabel('Show Col1999').click()
  expect(await viewer.page.getByLabel('Show Col1999').isChecked()).toBe(true)
  await viewer.page.getByLabel('Find a column').fill('')
  await viewer.page.getByLabel('Show Col3', { exact: true }).check()
  await viewer.row(0).toEqual(['v3', 'v1999'])
})
