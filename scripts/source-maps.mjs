// Source maps that give the file and line of every position, at a fraction of the size of full ones.
import { decode, encode } from '@jridgewell/sourcemap-codec'

/**
 * Keeps a mapping only where the original line changes, and points it at the start of that line.
 * @param {string} text A source map.
 */
export function byLine(text) {
  const { version, sources, mappings } = JSON.parse(text)
  const lines = decode(mappings).map(segments =>
    segments
      .filter(([, source, line], i) => i === 0 || source !== segments[i - 1][1] || line !== segments[i - 1][2])
      .map(segment => /** @type {typeof segment} */ (segment.length === 1 ? segment : [...segment.slice(0, 3), 0])),
  )
  return JSON.stringify({ version, sources, names: [], mappings: encode(lines) })
}
