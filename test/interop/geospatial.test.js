import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { encodeParquet, readMetadata, readRows, readTable } from '../../ts/index.ts'
import { inCorpus } from '../support/corpus.js'

const folder = inCorpus('geospatial')

const statisticsOf = ({ columns }) => columns.find(column => column.path[0] === 'geometry').geospatial

describe.runIf(folder)('files of other writers', () => {
  test.each(['geospatial', 'geospatial-with-nan', 'crs-default'])('we write the statistics that %s has', async name => {
    const path = join(folder, `${name}.parquet`)
    let offset = 0
    for (const theirs of (await readMetadata(path)).rowGroups) {
      const again = await encodeParquet(await readTable(path, { offset, limit: theirs.numRows }))
      expect(statisticsOf((await readMetadata(again)).rowGroups[0])).toEqual({ types: [], ...statisticsOf(theirs) })
      offset += theirs.numRows
    }
  })

  test.each(['points', 'lines', 'polygons'])('geography of %s is skipped, but no vertex in the box', async kind => {
    const path = join(folder, `geography-${kind}.parquet`)
    const isInBox = position =>
      Array.isArray(position[0]) ? position.some(isInBox) : Math.abs(position[0]) >= 160 && Math.abs(position[1]) <= 30
    const inside = (await readRows(path, { geometry: 'geojson' })).filter(row => isInBox(row.geometry.coordinates))
    const filter = { geometry: { $intersectsBox: [160, -30, -160, 30] } }
    const found = await readTable(path, { filter, geometry: 'geojson' })
    expect(inside.length).toBeGreaterThan(0)
    expect(found.toRows()).toEqual(expect.arrayContaining(inside))
    expect(found.stats.rowGroupsSkipped).toBeGreaterThan(25)
  })
})
