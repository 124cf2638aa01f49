import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { readMetadata, writeParquet } from '../../../ts/index.ts'
import { copyTo, query } from '../../support/duckdb.js'
import { fixture, scratchFolder } from '../../support/files.js'
import { BOTH, ENGINES, eventually, SAMPLE, visitor } from './page.js'

const visit = visitor()
const scratch = scratchFolder()
const NUMBERED = `read_parquet('${SAMPLE}', file_row_number = true)`

const firstRows = async rest =>
  (await query(`SELECT file_row_number AS n FROM ${NUMBERED} ${rest} LIMIT 4`)).map(({ n }) =>
    n.toLocaleString('en-US'),
  )

describe.each(ENGINES)('in $engine', ({ open }) => {
  test("filters, sorts, and shows each match's row in the file", async () => {
    const viewer = await open(visit, SAMPLE)
    const where = "country in ('DE', 'JP') and not total between 10 and 200 and placed_at >= '2024-03-05'"
    await viewer.filter(where)
    const [{ n }] = await query(`SELECT count(*) AS n FROM ${NUMBERED} WHERE ${where}`)
    await viewer.text('.tally b').toBe(`${n} matches`)
    await viewer.rowNumbers(4).toEqual(await firstRows(`WHERE ${where}`))
    await viewer.goToColumn('total')
    for (const order of ['total', 'total DESC', 'n']) {
      await viewer.page.getByLabel('Sort by total').click()
      await viewer.rowNumbers(4).toEqual(await firstRows(`WHERE ${where} ORDER BY ${order}, n`))
    }
    await viewer.filter('{"country": "none"}')
    await viewer.text('.empty').toBe('No rows pass this filter.')
    await viewer.page.getByRole('searchbox', { name: 'Filter' }).fill('')
    await viewer.text('.tally').toBe('5,000 rows')
  })

  test('filters by the value of a cell, on top of the filter that is there', async () => {
    const viewer = await open(visit, SAMPLE)
    await viewer.filter("country = 'JP' or country = 'KE'")
    await viewer.rowNumbers(1).toEqual(['1'])
    await viewer.goToColumn('placed_at')
    await viewer.click('Filter by this value')
    await viewer.text('.tally b').toBe('1 match')
    expect(await viewer.page.getByRole('searchbox', { name: 'Filter' }).inputValue()).toBe(
      "(country = 'JP' or country = 'KE') and placed_at = '2024-03-01T08:07:11.000017Z'",
    )
  })

  test('profiles the matches', async () => {
    const viewer = await open(visit, SAMPLE)
    await viewer.filter("country = 'DE' and total > 200")
    await viewer.text('.tally b').toBe('103 matches')
    await viewer.goToColumn('total')
    await viewer.page.getByLabel('Profile total').click()
    await viewer.text('.profile dl').toMatch(/Rows\s+103\s+Nulls\s+0\s+Distinct\s+103\s+Min\s+200.01\s+Max\s+254.75/)
    const titles = await viewer.page.locator('.histogram li').evaluateAll(bins => bins.map(bin => bin.ariaLabel))
    expect(titles.reduce((total, title) => total + Number(title.split(': ')[1]), 0)).toBe(103)
    await viewer.goToColumn('placed_at')
    await viewer.keys('p')
    await viewer.text('.axis').toMatch(/^2024-0[23].*\s2024-03/)
    await viewer.goToColumn('items')
    await viewer.page.getByLabel('Part to profile').selectOption('items[].sku')
    await viewer.text('.commonest').toContain('oak')
    await viewer.filter('')
    await viewer.text('.tally').toBe('5,000 rows')
    await viewer.text('.profile dl').toBe('')
    await viewer.goToColumn('country')
    await viewer.click('Compute the profile')
    await viewer.click('JP')
    const [{ n }] = await query(`SELECT count(*) AS n FROM ${NUMBERED} WHERE country = 'JP'`)
    await viewer.text('.tally b').toBe(`${n} matches`)
  })

  test('saves the matches, in order and without hidden columns, as Parquet of the same types', async () => {
    const viewer = await open(visit, SAMPLE)
    await viewer.filter("country = 'DE'")
    await viewer.text('.tally').toContain('matches')
    await viewer.goToColumn('country')
    await viewer.keys('h', 's')
    await viewer.text('.tally').toContain('by total')
    const saved = await viewer.save('Parquet')
    const expected = await query(`SELECT * EXCLUDE country FROM '${SAMPLE}' WHERE country = 'DE' ORDER BY total, id`)
    expect(await query(`FROM read_parquet('${saved}')`)).toEqual(expected)
    const { fields } = (await readMetadata(SAMPLE)).schema
    expect((await readMetadata(saved)).schema.fields).toEqual(fields.toSpliced(2, 1))
    await viewer.filter("country = 'none'")
    await viewer.text('.tally b').toBe('0 matches')
    expect(await readMetadata(await viewer.save('Parquet'))).toMatchObject({
      numRows: 0,
      schema: { fields: { length: 4 } },
    })
  })

  test('saves CSV in which text stays text', async () => {
    const select = `FROM (VALUES ('=1+1', 9007199254740993), ('a,"b"', -1), (NULL, 0)) t("=name()", n)`
    const viewer = await open(visit, await copyTo(scratch('formulas.parquet'), select))
    const csv = readFileSync(await viewer.save('CSV'), 'utf8')
    expect(csv).toBe(`'=name(),n\n'=1+1,9007199254740993\n"a,""b""",-1\n,0\n`)
    await viewer.text('#banner').toContain("A ' was put before the text of 2 cells")
  })
})

test.each(BOTH)('on $name, an error points at its place in the filter, and gives an example', async screen => {
  const viewer = await visit([SAMPLE], screen)
  await viewer.filter("country = 'DE' and totl > 200")
  await viewer.text('#filter-fault mark').toBe('totl')
  await viewer.text('#filter-fault').toMatch(/Did you mean "total".*For example: country/s)
  expect(await viewer.isInWindow('#filter-fault')).toBe(true)
  await viewer.filter('{"contry": "DE"}')
  await viewer.text('#filter-fault').toContain('"country"')
  await viewer.text('.tally').toBe('5,000 rows')
  await viewer.filter('total > 200')
  await viewer.text('#filter-fault').toBe('')
})

test('saves from an encrypted file only once the user agrees to a plain copy', async () => {
  const [path, keys, key] = [scratch('secret.parquet'), scratch('keys.json'), Buffer.alloc(16, 7)]
  await writeParquet(path, [{ word: 'plain' }], { encryption: { footerKey: { key, keyMetadata: 'k' } } })
  writeFileSync(keys, JSON.stringify({ keys: { k: key.toString('hex') } }))
  const viewer = await visit([path, '--keys', keys])
  const downloads = []
  viewer.page.on('download', download => downloads.push(download))
  for (const answer of [() => viewer.page.keyboard.press('Enter'), () => viewer.click('Save unencrypted')]) {
    await viewer.click('Save')
    await viewer.click('As CSV')
    await viewer.text('.asking').toContain('This data is encrypted')
    expect(downloads).toEqual([])
    await answer()
    await viewer.text('.asking').toBe('')
  }
  await eventually(() => downloads.length).toBe(1)
  expect(readFileSync(await downloads[0].path(), 'utf8')).toBe('word\nplain\n')
})

test('says why a column cannot be sorted', async () => {
  const viewer = await visit([SAMPLE])
  await viewer.page.getByLabel('Sort by items').click()
  await viewer.text('[role=alert]').toContain('of type list')
})

test('goes to any of a million sorted rows', async () => {
  const select = 'SELECT (range * 7919) % 1000000 AS n FROM range(1000000)'
  const viewer = await visit([await copyTo(scratch('million.parquet'), select)])
  await viewer.keys('ArrowDown', 's')
  await viewer.enter('Go to position', '654321')
  await viewer.text('output').toBe('654321')
  await viewer.text('.current .gutter').not.toBe('')
  const row = Number((await viewer.page.locator('.current .gutter').innerText()).replaceAll(',', ''))
  expect((row * 7919) % 1_000_000).toBe(654_321)
  await viewer.keys('Control+End')
  await viewer.text('output').toBe('999999')
})

test('says that a file has no rows', async () => {
  const viewer = await visit([fixture('zero-rows-and-no-row-groups.parquet')])
  await viewer.text('.empty').toBe('There are no rows here.')
  await viewer.tab('Layout')
  await viewer.text('.details').toBe('There are no column chunks.')
})
