// Source maps that give the file and line of every position, at a fraction of the size of full ones.
import { decode, encode } from '@jridgewell/sourcemap-codec'

/** @typedef {import('@jridgewell/sourcemap-codec').SourceMapSegment} Segment */

/**
 * Keeps a mapping only where the original line changes, and points it at the start of that line. Code from other
 * packages is left unmapped, since their sources are not at hand where this one is installed.
 * @param {string} text A source map.
 */
export function byLine(text) {
  /** @type {{ version: number, sources: string[], mappings: string }} */
  const { version, sources, mappings } = JSON.parse(text)
  const own = sources.filter(path => !path.includes('node_modules/'))
  const ownIndices = sources.map(path => own.indexOf(path))
  /** @type {(segment: Segment) => Segment} */
  const coarsen = segment =>
    segment.length === 1 || ownIndices[segment[1]] < 0
      ? [segment[0]]
      : [segment[0], ownIndices[segment[1]], segment[2], 0]
  const lines = decode(mappings).map(segments =>
    segments
      .map(coarsen)
      .filter(([, source, line], i, all) => i === 0 || source !== all[i - 1][1] || line !== all[i - 1][2]),
  )
  return JSON.stringify({ version, sources: own, names: [], mappings: encode(lines) })
}
