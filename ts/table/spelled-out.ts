import { checkLimit, DEFAULT_LIMITS } from '../support/limits.js'
import { sum } from '../support/sum.js'
import type { ColumnChunk } from './chunk.js'
import { storedBytes, type TableOptions } from './footprint.js'
import { sliceChunk } from './slice.js'

function spelledOutBytes(chunk: ColumnChunk): number {
  if (chunk.layout === 'struct') return sum(chunk.children, child => spelledOutBytes(child))
  if (chunk.layout !== 'list') return storedBytes(chunk, 0, chunk.length)
  return spelledOutBytes(sliceChunk(chunk.child, chunk.offsets[0], chunk.offsets[chunk.length]))
}

/** For a copy of `chunks` that has no dictionaries. */
export function checkSpelledOut(chunks: readonly ColumnChunk[], { limits = DEFAULT_LIMITS }: TableOptions): void {
  const byteLength = sum(chunks, chunk => spelledOutBytes(chunk))
  checkLimit(limits, 'decodedBytes', byteLength, 'Without their dictionaries the values take')
}
