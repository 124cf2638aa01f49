import { Fault, MAX_OFFSET } from '../../backend/contract.js'
import { NO_ROW, type Pieces, type Vector } from '../../backend/query-contract.js'
import { copyBytes } from '../../codecs/values.js'
import { isPresent } from '../../format/bitmap.js'
import { ensure, entryCountOf, entryOf, sharesDictionary, startOf, validityOf } from './vector.js'

const NO_PIECE = -1

/** Value `i` is entry `entries[i]` of piece `pieces[i]`, or null. */
interface Places {
  pieces: Int32Array
  entries: Uint32Array
}

function placesOf(vectors: Pieces, rows: Uint32Array): Places {
  const starts = [0]
  for (const { count } of vectors) starts.push(starts[starts.length - 1] + count)
  const [pieces, entries] = [new Int32Array(rows.length).fill(NO_PIECE), new Uint32Array(rows.length)]
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] === NO_ROW) continue
    ensure(rows[i] < starts[vectors.length], Fault.BAD_JOB)
    let piece = 0
    for (let end = vectors.length; end - piece > 1; ) {
      const middle = (piece + end) >>> 1
      if (starts[middle] <= rows[i]) piece = middle
      else end = middle
    }
    const slot = rows[i] - starts[piece]
    if (!isPresent(vectors[piece].validity, slot)) continue
    pieces[i] = piece
    entries[i] = entryOf(vectors[piece], slot)
  }
  return { pieces, entries }
}

function copyValues(vectors: Pieces, { pieces, entries }: Places): Pick<Vector, 'bytes' | 'offsets'> {
  const { width } = vectors[0]
  const offsets = vectors[0].offsets && new Int32Array(pieces.length + 1)
  for (let i = 0; offsets && i < pieces.length; i++) {
    const from = pieces[i] === NO_PIECE ? undefined : vectors[pieces[i]]
    const end = offsets[i] + (from ? startOf(from, entries[i] + 1) - startOf(from, entries[i]) : 0)
    ensure(end <= MAX_OFFSET, Fault.TOO_LARGE)
    offsets[i + 1] = end
  }
  ensure(pieces.length * width < 2 ** 32, Fault.TOO_LARGE)
  const bytes = new Uint8Array(offsets ? offsets[pieces.length] : pieces.length * width)
  for (let i = 0; i < pieces.length; i++) {
    if (pieces[i] === NO_PIECE) continue
    const source = vectors[pieces[i]].bytes
    const from = startOf(vectors[pieces[i]], entries[i])
    const to = offsets ? offsets[i] : i * width
    const length = offsets ? offsets[i + 1] - to : width
    copyBytes(source, from, length, bytes, to)
  }
  return { bytes, offsets }
}

/** The entries in the order of their first use, and the position of each value among them. */
function usedEntries(vectors: Pieces, { pieces, entries }: Places): { used: Places; indices: Uint32Array } {
  const positions: Int32Array[] = []
  for (const [piece, vector] of vectors.entries())
    positions.push(
      sharesDictionary(vector, vectors[piece - 1])
        ? positions[piece - 1]
        : new Int32Array(entryCountOf(vector)).fill(-1),
    )
  const indices = new Uint32Array(pieces.length)
  const [usedPieces, used]: number[][] = [[], []]
  for (let i = 0; i < pieces.length; i++) {
    if (pieces[i] === NO_PIECE) continue
    const known = positions[pieces[i]]
    if (known[entries[i]] < 0) {
      known[entries[i]] = used.push(entries[i]) - 1
      usedPieces.push(pieces[i])
    }
    indices[i] = known[entries[i]]
  }
  return { used: { pieces: Int32Array.from(usedPieces), entries: Uint32Array.from(used) }, indices }
}

export function gather(vectors: Pieces, rows: Uint32Array): Vector {
  const { order, width } = vectors[0]
  const places = placesOf(vectors, rows)
  const validity = validityOf(rows.length, slot => places.pieces[slot] !== NO_PIECE)
  const { used = places, indices = null } = vectors.every(vector => vector.indices) ? usedEntries(vectors, places) : {}
  return { count: rows.length, order, width, ...copyValues(vectors, used), indices, validity }
}
