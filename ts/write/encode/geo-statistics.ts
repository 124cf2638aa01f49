// The bounding box and the geometry types of a column chunk.

import { unwrap } from '../../format/box.js'
import type { GeospatialStatistics } from '../../format/structs.js'
import { coverOnGlobe } from '../../geo/globe.js'
import { parseWkb, shapesOf } from '../../geo/wkb.js'
import { inTurn } from '../../support/turns.js'
import type { LeafData } from './leaf-data.js'

const BYTES_IN_A_TURN = 2 ** 18

/** Passes over NaN. */
class Extent {
  min = Number.POSITIVE_INFINITY
  max = Number.NEGATIVE_INFINITY

  add(min: number, max = min): void {
    if (min < this.min) this.min = min
    if (max > this.max) this.max = max
  }

  get sides(): number[] {
    return this.min <= this.max ? [this.min, this.max] : []
  }
}

class Survey {
  readonly #isOnGlobe: boolean
  readonly #types = new Set<number>()
  readonly #axes: Record<string, Extent> = { x: new Extent(), y: new Extent(), z: new Extent(), m: new Extent() }
  /** The longitudes of each hemisphere, of which a box across the antimeridian can be made. */
  readonly #western = new Extent()
  readonly #eastern = new Extent()

  constructor(isOnGlobe: boolean) {
    this.#isOnGlobe = isOnGlobe
  }

  add(wkb: Uint8Array): void {
    const geometry = parseWkb(wkb, (numbers, axes) => {
      for (let i = this.#isOnGlobe ? 2 : 0; i < numbers.length; i++) this.#axes[axes[i]].add(numbers[i])
      return numbers
    })
    this.#types.add(new DataView(wkb.buffer, wkb.byteOffset).getUint32(1, wkb[0] === 1))
    if (!this.#isOnGlobe) return
    for (const [xmin, south, xmax, north] of shapesOf(geometry).flatMap(coverOnGlobe).flatMap(unwrap)) {
      const [west, east] = [Math.max(xmin, -180), Math.min(xmax, 180)]
      this.#axes.x.add(west, east)
      this.#axes.y.add(south, north)
      if (west < 0) this.#western.add(west, Math.min(east, 0))
      if (east >= 0) this.#eastern.add(Math.max(west, 0), east)
    }
  }

  get statistics(): GeospatialStatistics {
    const { x, y, z, m } = this.#axes
    const types = [...this.#types].sort((a, b) => a - b)
    if (x.sides.length === 0 || y.sides.length === 0) return { types }
    const gap = this.#eastern.min - this.#western.max
    const wraps = Number.isFinite(gap) && 360 - gap < x.max - x.min
    const [xmin, xmax] = wraps ? [this.#eastern.min, this.#western.max] : x.sides
    const [[ymin, ymax], [zmin, zmax], [mmin, mmax]] = [y.sides, z.sides, m.sides]
    return { box: { xmin, xmax, ymin, ymax, zmin, zmax, mmin, mmax }, types }
  }
}

/** Undefined if a value is not WKB, since no box is then known to hold all. */
export async function describeGeometries(
  { values, picks }: LeafData,
  isOnGlobe: boolean,
): Promise<GeospatialStatistics | undefined> {
  const { count, bytes } = values
  const offsets = values.offsets as Int32Array
  const isWritten = new Uint8Array(count).fill(picks ? 0 : 1)
  for (const pick of picks ?? []) isWritten[pick] = 1
  const survey = new Survey(isOnGlobe)
  try {
    for (let at = 0; at < count; ) {
      await inTurn(() => {
        for (const end = offsets[at] + BYTES_IN_A_TURN; at < count && offsets[at] < end; at++)
          if (isWritten[at]) survey.add(bytes.subarray(offsets[at], offsets[at + 1]))
      })
    }
  } catch (error) {
    if (error instanceof RangeError) return undefined
    throw error
  }
  return survey.statistics
}
