// Each leaf column, summed over the row groups.

import { type ColumnChunkMetadata, Decimal, Timestamp } from '../index.js'
import { sum } from '../support/sum.js'

export interface ColumnTotals {
  path: string[]
  compressedBytes: number
  uncompressedBytes: number
  codecs: string[]
  encodings: string[]
  /** These three are known only if every row group states them. */
  nullCount?: number
  min?: unknown
  max?: unknown
}

const isBytesOrText = (value: unknown): value is string | Uint8Array =>
  typeof value === 'string' || value instanceof Uint8Array

function magnitude(value: unknown): number | bigint {
  if (value instanceof Decimal) return value.unscaled
  if (value instanceof Timestamp) return value.epochNanoseconds
  if (value instanceof Date) return BigInt(value.getTime()) * 1_000_000n
  return typeof value === 'bigint' ? value : Number(value)
}

/** Parquet orders text by its UTF-8 bytes. */
function isBelow(a: unknown, b: unknown): boolean {
  if (isBytesOrText(a) && isBytesOrText(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0
  return magnitude(a) < magnitude(b)
}

function bound(chunks: ColumnChunkMetadata[], side: 'min' | 'max'): unknown {
  const bounds = chunks
    .filter(({ valueCount, statistics }) => valueCount > (statistics?.nullCount ?? 0))
    .map(chunk => chunk.statistics?.[side])
  if (bounds.length === 0 || bounds.includes(undefined) || bounds.includes(Number.NaN)) return undefined
  return bounds.reduce((best, next) => ((side === 'min' ? isBelow(next, best) : isBelow(best, next)) ? next : best))
}

/** `chunks` are those of one column, and at least one. */
export function totalsOf(chunks: ColumnChunkMetadata[]): ColumnTotals {
  const nullCount = sum(chunks, chunk => chunk.statistics?.nullCount ?? Number.NaN)
  return {
    path: chunks[0].path,
    compressedBytes: sum(chunks, chunk => chunk.compressedBytes),
    uncompressedBytes: sum(chunks, chunk => chunk.uncompressedBytes),
    codecs: [...new Set(chunks.map(chunk => chunk.codec))],
    encodings: [...new Set(chunks.flatMap(chunk => chunk.encodings))],
    nullCount: Number.isNaN(nullCount) ? undefined : nullCount,
    min: bound(chunks, 'min'),
    max: bound(chunks, 'max'),
  }
}
