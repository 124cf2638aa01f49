// Filters on parts of text, and on what lists and maps hold, with DuckDB as the judge.
import { mkdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import {
  Decimal,
  defineSchema,
  encodeParquet,
  openDataset,
  openParquet,
  openSplit,
  readRows,
  readTable,
  t,
  writeDataset,
} from '../../ts/index.ts'
import { copyTo, query } from '../support/duckdb.js'
import { BACKENDS, scratchFolder } from '../support/files.js'
import { times } from '../support/random.js'

const inScratch = scratchFolder()

const orNull = (salt, value) => `CASE WHEN hash(id, ${salt}) % 6 > 0 THEN ${value} END`
const select = (from, to, integer) => `SELECT id,
  ${orNull(1, "['No. 1', 'nothing', 'piano', '', 'naïve 😀'][id % 5 + 1]")} AS note,
  ${orNull(2, 'md5(id::VARCHAR)')} AS code,
  ${orNull(3, "list_transform(range(id % 4), lambda n: CASE WHEN (id + n) % 7 > 0 THEN 't' || (id + n) % 5 END)")} AS tags,
  ${orNull(4, `list_transform(range(id % 3), lambda n: CASE WHEN (id + n) % 11 > 0 THEN {sku: 's' || (id + n) % 4, qty: ((id // 3 + n) % 4)::${integer}} END)`)} AS lines,
  ${orNull(5, 'list_transform(range(id % 3), lambda n: range(n, id % 5))')} AS grid,
  ${orNull(6, "CASE id % 4 WHEN 0 THEN map {'hue': 'red'} WHEN 1 THEN map {'a.b': 'x', 'hue': 'blue'} WHEN 2 THEN map {'hue': NULL} ELSE map {'size': 'red'} END")} AS attrs,
  ${orNull(7, '{scores: map {(id % 3)::INTEGER: {points: id % 10}}}')} AS game
  FROM (SELECT range AS id FROM range(${from}, ${to}))`

const path = await copyTo(inScratch('inside.parquet'), select(0, 3000, 'BIGINT'), 'ROW_GROUP_SIZE 2048')
const folder = inScratch('drifted')
mkdirSync(folder)
await copyTo(`${folder}/0.parquet`, select(0, 1000, 'TINYINT'))
await copyTo(`${folder}/1.parquet`, select(1000, 2000, 'BIGINT'))
await copyTo(`${folder}/2.parquet`, `SELECT id FROM (${select(2000, 2100, 'BIGINT')})`)

const some = (list, condition) => `len(list_filter(${list}, lambda e: ${condition})) > 0`
const CASES = [
  [{ note: { $contains: 'no' } }, "contains(note, 'no')"],
  [{ note: { $contains: '' } }, 'note IS NOT NULL'],
  [{ note: { $endsWith: 'e 😀' } }, "ends_with(note, 'e 😀')"],
  [{ code: { $contains: 'ab', $endsWith: '0' } }, "code LIKE '%ab%' AND code LIKE '%0'"],
  [{ note: { $regex: /^no/gi } }, "regexp_matches(note, '^no', 'i')"],
  [{ note: { $regex: /^no/i, $options: 'm' } }, "regexp_matches(note, '^no', 'i')"],
  [{ note: { $regex: '^no', $options: 'i' } }, "regexp_matches(note, '^no', 'i')"],
  [{ $or: [{ code: { $regex: '^\\d+a' } }, { code: null }] }, "regexp_matches(code, '^\\d+a') OR code IS NULL"],
  [{ tags: { $some: 't1' } }, some('tags', "e = 't1'")],
  [{ tags: { $some: null } }, some('tags', 'e IS NULL')],
  [{ tags: { $some: 'zz' } }, 'false'],
  [{ tags: { $some: { $endsWith: '3' } }, id: { $gt: 700 } }, `${some('tags', "e = 't3'")} AND id > 700`],
  [{ $and: [{ tags: { $some: 't1' } }, { tags: { $some: 't2' } }] }, "list_has_all(tags, ['t1', 't2'])"],
  [{ lines: { $some: { sku: 's1', qty: { $gt: 1 } } } }, some('lines', "e.sku = 's1' AND e.qty > 1")],
  [{ lines: { $some: { $or: [{ sku: null }, { qty: 3 }] } } }, some('lines', 'e.sku IS NULL OR e.qty = 3')],
  [{ lines: { $some: {} } }, 'len(lines) > 0'],
  [{ grid: { $some: { $some: 3 } } }, 'list_contains(flatten(grid), 3)'],
  [{ attrs: { $hasKey: 'hue' } }, "map_contains(attrs, 'hue')"],
  [{ 'attrs.hue': 'red' }, "attrs['hue'] = 'red'"],
  [{ 'attrs.hue': null }, "attrs['hue'] IS NULL"],
  [{ 'attrs.hue': { $ne: 'red' } }, "attrs['hue'] IS DISTINCT FROM 'red'"],
  [{ 'attrs.a.b': { $contains: 'x' } }, "attrs['a.b'] = 'x'"],
  [{ 'game.scores.1.points': { $gte: 5 } }, 'game.scores[1].points >= 5'],
]

describe.each([
  ['a file', `'${path}'`, () => openParquet(path)],
  ['a drifted dataset', `read_parquet('${folder}/*', union_by_name = true)`, () => openDataset(folder)],
])('in %s', (_, from, open) => {
  test.each(CASES)('%j and its complement agree', async (filter, sql) => {
    const source = await open()
    for (const [asked, truth] of [
      [filter, 'IS TRUE'],
      [{ $not: filter }, 'IS NOT TRUE'],
    ]) {
      const expected = (await query(`SELECT id FROM ${from} WHERE (${sql}) ${truth} ORDER BY id`)).map(row => row.id)
      for (const backend of BACKENDS)
        expect((await source.read({ filter: asked, columns: ['id'], backend })).column('id').toArray().join()).toBe(
          expected.join(),
        )
    }
    await source.close()
  })
})

test('the statistics of elements rule out row groups', async () => {
  const bytes = await encodeParquet(
    times(100, id => ({ id, near: [id, id + 1] })),
    { rowGroupRows: 10 },
  )
  const table = await readTable(bytes, { filter: { near: { $some: 55 } } })
  expect([table.column('id').toArray(), table.stats.rowGroupsSkipped]).toEqual([[54, 55], 9])
})

test('patterns apply to partition values, and travel in splits', async () => {
  await writeDataset(
    inScratch('cities'),
    ['Bern', 'Bonn', 'Oslo', null].map((city, id) => ({ city, id })),
    { partitionBy: ['city'] },
  )
  const filter = { $not: { city: { $regex: /^b/i } } }
  const dataset = await openDataset(inScratch('cities'), { filter })
  expect((await dataset.read()).column('id').toArray().sort()).toEqual([2, 3])
  const splits = JSON.parse(JSON.stringify(await (await openDataset(inScratch('cities'))).splits({ filter })))
  const tables = await Promise.all(splits.map(async split => (await openSplit(split)).read()))
  expect(tables.flatMap(table => table.column('id').toArray()).sort()).toEqual([2, 3])
})

test.each([
  [{ id: { $contains: '1' } }, /needs text or bytes/],
  [{ note: { $regex: '(' } }, /not valid/],
  [{ note: /^no/ }, /Use \$regex/],
  [{ note: { $options: 'i' } }, /flags of a \$regex/],
  [{ note: { $some: 'a' } }, /needs a list/],
  [{ tags: { $hasKey: 'a' } }, /needs a map/],
  [{ lines: { $some: { skew: 'a' } } }, /no member "skew"/],
  [{ 'lines.sku': 'a' }, /Use \$some/],
])('%j is refused with its cause', async (filter, message) => {
  await expect(readRows(path, { filter })).rejects.toThrow(message)
})

describe.each(BACKENDS)('on %s', backend => {
  const idsOf = async (bytes, filter) => (await readRows(bytes, { filter, backend })).map(row => row.id)

  test('a long list of keys gives the rows that a Set gives', async () => {
    const rows = times(5000, id => ({
      id,
      shop: id % 13 ? `s${id % 50}` : null,
      sku: BigInt(id % 997),
      code: `c${id}`,
      rate: (id % 3) - 1,
    }))
    const bytes = await encodeParquet(rows, { rowGroupRows: 2000 })
    for (const names of [
      ['shop', 'sku'],
      ['rate', 'code', 'id'],
    ]) {
      const terms = times(400, term => Object.fromEntries(names.map(name => [name, rows[(term * 31) % 5000][name]])))
      const wanted = new Set(terms.map(term => names.map(name => term[name]).join()))
      const isWanted = row => row.id < 3 || wanted.has(names.map(name => row[name]).join())
      const filter = { $or: [...terms, { id: { $lt: 3 } }] }
      expect(await idsOf(bytes, filter)).toEqual(rows.filter(isWanted).map(row => row.id))
      expect(await idsOf(bytes, { $not: filter })).toEqual(rows.filter(row => !isWanted(row)).map(row => row.id))
    }
  })

  const EVENTS = [
    { user: { id: 7n, name: 'Ada' }, tags: ['new'] },
    { user: { id: 7.5, name: null }, price: new Decimal(1999n, 2) },
    { user: { id: '7' }, at: new Date('2024-03-01') },
    'ping',
    null,
  ]
  const withEvents = encodeParquet(
    EVENTS.map((event, id) => ({ id, event, box: id === 1 ? null : { event }, all: [event] })),
    {
      schema: defineSchema({
        id: t.int32(),
        event: t.optional(t.variant()),
        box: t.optional(t.struct({ event: t.variant() })),
        all: t.list(t.variant()),
      }),
    },
  )

  test.each([
    [{ 'event.user.id': 7 }, [0]],
    [{ 'event.user.id': { $gte: 7n } }, [0, 1]],
    [{ 'event.user.id': { $in: ['7', 7.5] } }, [1, 2]],
    [{ 'event.user.name': null }, [1, 2, 3, 4]],
    [{ 'event.user.name': { $regex: /^a/i } }, [0]],
    [{ 'event.user': { $hasKey: 'name' } }, [0, 1]],
    [{ 'event.price': 19.99 }, [1]],
    [{ 'event.price': { $in: [1, '19.99', new Decimal(19_990n, 3)] } }, [1]],
    [{ 'event.at': { $in: ['2024-03-01'] } }, [2]],
    [{ event: 'ping' }, [3]],
    [{ event: { $hasKey: 'tags', user: { id: 7 } } }, [0]],
    [{ all: { $some: { $regex: '^P', $options: 'i' } } }, [3]],
    [{ 'event.at': { $gt: '2024-01-01' } }, [2]],
    [{ 'event.tags': { $some: 'new' } }, [0]],
    [{ 'box.event.user.id': { $lt: 8 } }, [0]],
    [{ all: { $some: { 'user.id': 7.5 } } }, [1]],
  ])('a path into a Variant, case %#, and its complement', async (filter, ids) => {
    expect(await idsOf(await withEvents, filter)).toEqual(ids)
    expect(await idsOf(await withEvents, { $not: filter })).toEqual([0, 1, 2, 3, 4].filter(id => !ids.includes(id)))
  })
})
