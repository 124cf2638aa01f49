// Random query jobs, for the tests and as seeds of the fuzz targets.
import { NO_ROW, Reduction } from '../../../ts/backend/query-contract.ts'
import { Order } from '../../../ts/format/order.ts'
import { times } from '../../support/random.js'
import { KINDS, randomPieces } from './vectors.js'

export const TEXT_KINDS = KINDS.filter(({ order }) => order === Order.BYTES)
const FLOAT_KINDS = KINDS.filter(({ order }) => order === Order.FLOAT)
const EXACT_KINDS = KINDS.filter(({ order }) => [Order.SIGNED, Order.UNSIGNED, Order.DECIMAL].includes(order))

/** Byte arrays have the most layouts, so they come more often. */
export const anyKind = random => random.pick(random.chance(0.25) ? KINDS.filter(kind => kind.hasOffsets) : KINDS)

/** The sizes of one piece or many, some of them empty. */
function cut(random, rowCount) {
  const cuts = times(random.pick([0, 0, 1, 4, 30]), () => random.pick([0, random.between(0, rowCount), rowCount]))
  const ends = [0, ...cuts.sort((a, b) => a - b), rowCount]
  return ends.slice(1).map((end, piece) => end - ends[piece])
}

function randomValue(random, kind, rowCounts) {
  const counts = rowCounts.map(count => (random.chance(0.1) ? 0 : count))
  const addends = [FLOAT_KINDS, EXACT_KINDS].find(kinds => kinds.includes(kind))
  const reduction = random.pick(Object.values(Reduction).filter(each => addends || each !== Reduction.SUM))
  const mayDiffer = reduction === Reduction.SUM && addends === EXACT_KINDS && counts.length < 10 && random.chance(0.3)
  if (!mayDiffer) return { reduction, pieces: randomPieces(random, kind, counts) }
  return { reduction, pieces: counts.flatMap(count => randomPieces(random, random.pick(addends), [count])) }
}

/** Each takes the kinds of the job's columns. A group job has those as its keys, and reduces `valueKinds`. */
export const randomJob = {
  gather(random, { rowCount, kinds: [kind] }) {
    const missingShare = rowCount === 0 ? 1 : random.pick([0, 0.2])
    const rows = times(random.skewed(0, 2 * rowCount + 3), () =>
      random.chance(missingShare) ? NO_ROW : random.between(0, rowCount - 1),
    )
    return { pieces: randomPieces(random, kind, cut(random, rowCount)), rows: Uint32Array.from(rows) }
  },

  group(random, { rowCount, kinds, valueKinds = [anyKind(random)] }) {
    const rowCounts = cut(random, rowCount)
    return {
      rowCounts,
      keys: kinds.map(kind => randomPieces(random, kind, rowCounts)),
      values: valueKinds.map(kind => randomValue(random, kind, rowCounts)),
      mostUnsplit: random.pick([0, 1, 3, 20, Infinity, Infinity]),
    }
  },

  sort(random, { rowCount, kinds }) {
    const keys = kinds.map(kind => ({
      pieces: randomPieces(random, kind, cut(random, rowCount)),
      descending: random.chance(0.5),
      nullsFirst: random.chance(0.5),
    }))
    return {
      rowCount,
      keys,
      limit: random.pick([Infinity, rowCount, random.skewed(0, rowCount + 1), random.between(0, rowCount >> 2)]),
    }
  },

  /** The part is mostly cut from the bytes of the vector, where it may run from one entry into the next. */
  search(random, { rowCount, kinds: [kind] }) {
    const [vector] = randomPieces(random, kind, [rowCount])
    const start = random.between(0, vector.bytes.length)
    const part = random.chance(0.9) ? vector.bytes.slice(start, start + random.skewed(0, 70)) : random.bytes(2)
    return { vector, part, isAtEnd: random.chance(0.4) }
  },
}
