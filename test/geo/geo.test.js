import { describe, expect, test } from 'vitest'
import { geoJsonToWkb } from '../../ts/compat/hyparquet/geometry.ts'
import { convert } from '../../ts/convert/index.ts'
import { encodeParquet, openDataset, readMetadata, readRows, readTable, writeDataset } from '../../ts/index.ts'
import { BACKENDS, failureOf, scratchFolder } from '../support/files.js'
import { Random, times } from '../support/random.js'

const scratch = scratchFolder()

/** From text such as `0 0, 1 1`. */
const path = text => text.split(', ').map(position => position.split(' ').map(Number))
const point = (...coordinates) => ({ type: 'Point', coordinates })
const line = text => ({ type: 'LineString', coordinates: path(text) })
const polygon = (...rings) => ({ type: 'Polygon', coordinates: rings.map(path) })

const schemaOf = (type, more) => ({
  fields: [
    { name: 'id', type: 'int32' },
    { name: 'g', type, nullable: true, ...more },
  ],
})
const rowsOf = geometries => geometries.map((g, id) => ({ id, g: g?.type ? geoJsonToWkb(g) : g }))
const statisticsOf = async file => (await readMetadata(file)).rowGroups[0].columns[1].geospatial

describe.each(BACKENDS)('on %s', backend => {
  const fileOf = (type, geometries, options) =>
    encodeParquet(rowsOf(geometries), { schema: schemaOf(type), backend, codec: 'snappy', ...options })
  const idsIn = async (file, g) => (await readRows(file, { backend, filter: { g } })).map(row => row.id)
  const meeting = (file, ...box) => idsIn(file, { $intersectsBox: box })

  test.each(['plain', 'dictionary'])('GeoJSON comes on request, from %s pages', async encoding => {
    const geometries = [point(1, 2, 3), null, { type: 'GeometryCollection', geometries: [line('0 0, 1 1')] }]
    const measured = [point(1, 2, 3, 4), point(Number.NaN, Number.NaN)]
    const file = await fileOf('geometry', [...geometries, ...measured], { encodings: [encoding] })
    const rows = await readRows(file, { backend, geometry: 'geojson' })
    expect(rows.map(row => row.g)).toEqual([...geometries, point(1, 2, 3), point()])
    expect((await readRows(file, { backend }))[0].g).toEqual(geoJsonToWkb(geometries[0]))
  })

  test('the bounding box passes over NaN and nulls', async () => {
    const file = await fileOf('geometry', [point(-9, Number.NaN), null, line('1 2 3, 4 5 6')])
    const box = { xmin: -9, xmax: 4, ymin: 2, ymax: 5, zmin: 3, zmax: 6 }
    expect(await statisticsOf(file)).toEqual({ box, types: [1, 1002] })
    expect(await statisticsOf(await fileOf('geometry', [point(1, Number.NaN)]))).toEqual({ types: [1] })
  })

  test('a box meets shapes, not their bounds', async () => {
    const ring = '-9 -9, 9 -9, 9 9, -9 9, -9 -9'
    const file = await fileOf('geometry', [
      point(1, 1),
      line('-5 0.5, 5 0.6'),
      line('0 3, 3 0'),
      line('0 2, 2 0'),
      polygon(ring),
      polygon(ring, '-2 -2, -2 2, 2 2, 2 -2, -2 -2'),
      null,
      point(Number.NaN, Number.NaN),
    ])
    expect(await meeting(file, 0, 0, 1, 1)).toEqual([0, 1, 3, 4])
    expect(await meeting(file, 0, 0, 1, 1 - 2 ** -53)).toEqual([1, 4])
    expect(await idsIn(file, { $not: { $intersectsBox: [0, 0, 1, 1] } })).toEqual([2, 5, 6, 7])
    expect(await idsIn(file, { $intersectsBox: [0, 0, 1, 1], $not: { $intersectsBox: [2, 0, 3, 1] } })).toEqual([0])
  })

  test.each(['geometry', 'geography'])('row groups of %s are skipped, also across the antimeridian', async type => {
    const file = await fileOf(
      type,
      times(36, i => point(10 * i - 175, 0)),
      { rowGroupRows: 6 },
    )
    const { stats } = await readTable(file, { backend, filter: { g: { $intersectsBox: [170, -1, -170, 1] } } })
    expect(stats).toMatchObject({ rowGroupsRead: 2, rowGroupsSkipped: 4 })
    expect(await meeting(file, 170, -1, -170, 1)).toEqual([0, 35])
  })

  test('geography wraps, bulges and reaches the poles', async () => {
    const shapes = [line('170 0, -170 0'), line('-60 60, 60 60'), point(180, 20), point(5, -90)]
    const file = await fileOf('geography', [...shapes, polygon('10 10, 30 10, 30 30, 10 30, 10 10')], {
      rowGroupRows: 1,
    })
    expect((await statisticsOf(file)).box).toEqual({ xmin: 170, xmax: -170, ymin: 0, ymax: 0 })
    expect(await meeting(file, 175, -1, 176, 1)).toEqual([0])
    expect(await meeting(file, -1, 73, 1, 75)).toEqual([1])
    expect(await meeting(file, -180, 19, -179, 21)).toEqual([2])
    expect(await meeting(file, 100, -90, 101, -89)).toEqual([3])
    expect(await meeting(file, 19, 19, 21, 21)).toEqual([4])
    expect(await idsIn(file, { $not: { $intersectsBox: [-1, 59, 1, 61] } })).toEqual([0, 1, 2, 3, 4])
    const cap = await fileOf('geography', [polygon('0 80, 120 80, -120 80, 0 80')])
    expect(await meeting(cap, 0, 89, 1, 89.5)).toEqual([0])
  })

  test('bytes that are not WKB get no box, and are an error once they are parsed', async () => {
    const file = await fileOf('geometry', [point(0, 0), Uint8Array.of(1, 2, 0, 0, 0, 255, 255, 255, 255)])
    expect(await statisticsOf(file)).toBeUndefined()
    for (const read of [() => meeting(file, 5, 5, 6, 6), () => readRows(file, { backend, geometry: 'geojson' })])
      expect(await failureOf(read)).toMatchObject({ code: 'INVALID_VALUE', column: 'g' })
  })
})

test('no point of a great circle is dropped', async () => {
  const random = new Random(1)
  const toVector = ([x, y]) => [Math.cos(x) * Math.cos(y), Math.sin(x) * Math.cos(y), Math.sin(y)]
  const edges = times(60, () => times(2, () => [random.between(-180, 180), random.between(-89, 89)]))
  const lines = edges.map(coordinates => ({ type: 'LineString', coordinates }))
  const file = await encodeParquet(rowsOf(lines), { schema: schemaOf('geography'), rowGroupRows: 2 })
  for (const [id, edge] of edges.entries()) {
    const [a, b] = edge.map(end => toVector(end.map(degrees => (degrees * Math.PI) / 180)))
    const [u, v, w] = a.map((side, axis) => side + b[axis])
    const [x, y] = [Math.atan2(v, u), Math.atan2(w, Math.hypot(u, v))].map(angle => (angle * 180) / Math.PI)
    const rows = await readRows(file, { filter: { g: { $intersectsBox: [x - 1e-6, y - 1e-6, x + 1e-6, y + 1e-6] } } })
    expect(rows.map(row => row.id)).toContain(id)
  }
})

test.each([
  { g: { $intersectsBox: [0, 1, 1, 0] } },
  { g: { $intersectsBox: [0, 0, 1] } },
  { id: { $intersectsBox: [0, 0, 1, 1] } },
])('the filter %j is refused', async filter => {
  const file = await encodeParquet(rowsOf([null]), { schema: schemaOf('geometry') })
  expect(await failureOf(() => readRows(file, { filter }))).toMatchObject({ code: 'INVALID_ARGUMENT' })
})

test('a rewrite keeps the CRS, the edges and the GeoParquet metadata', async () => {
  const geo = JSON.stringify({ version: '1.1.0', primary_column: 'g', columns: { g: { encoding: 'WKB' } } })
  const details = { crs: 'EPSG:4269', algorithm: 'karney' }
  const file = await encodeParquet(rowsOf([point(1, 2)]), { schema: schemaOf('geography', details), metadata: { geo } })
  await convert(file, scratch('again.parquet'))
  const { schema, keyValue } = await readMetadata(scratch('again.parquet'))
  expect(schema.fields[1]).toMatchObject({ type: 'geography', ...details })
  expect(keyValue.geo).toBe(geo)
})

test('a dataset takes the filter and gives GeoJSON', async () => {
  await writeDataset(scratch('places'), rowsOf([point(1, 2), point(5, 5)]), { schema: schemaOf('geometry') })
  const dataset = await openDataset(scratch('places'))
  const table = await dataset.read({ filter: { g: { $intersectsBox: [4, 4, 6, 6] } }, geometry: 'geojson' })
  expect(table.toRows()).toEqual([{ id: 1, g: point(5, 5) }])
  await dataset.close()
})

test('a plaintext footer does not show the box of an encrypted column', async () => {
  const key = new Uint8Array(16).fill(1)
  const encryption = { footerKey: { key, keyMetadata: 'k' }, plaintextFooter: true }
  const file = await encodeParquet(rowsOf([point(Math.PI, Math.E)]), { schema: schemaOf('geometry'), encryption })
  expect(Buffer.from(file).includes(Buffer.from(Float64Array.of(Math.PI).buffer))).toBe(false)
  const { stats } = await readTable(file, {
    decryption: { keys: () => key },
    filter: { g: { $intersectsBox: [0, 0, 1, 1] } },
  })
  expect(stats.rowGroupsSkipped).toBe(1)
})
