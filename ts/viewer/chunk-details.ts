import { showCount, showSize, showText } from '../display/text.js'
import { showValue } from '../display/values.js'
import type { ColumnChunkMetadata } from '../index.js'
import { clip, element, facts, quiet } from './dom.js'

const MAX_BOUND_LENGTH = 80

const showBound = (value: unknown): string | undefined =>
  value === undefined ? undefined : clip(showValue(value), MAX_BOUND_LENGTH)

export const chunkName = (chunk: ColumnChunkMetadata): string => showText(chunk.path.join('.'))

export function chunkDetails(chunk: ColumnChunkMetadata, rowGroup: number, fate?: string): HTMLElement[] {
  const { min, max, nullCount } = chunk.statistics ?? {}
  const indexes = [chunk.hasPageIndex && 'page index', chunk.hasBloomFilter && 'Bloom filter']
  return [
    element('h3', {}, chunkName(chunk), ' ', quiet(`in row group ${showCount(rowGroup)}`)),
    facts([
      ['Filter', fate],
      ['Stored', `${showSize(chunk.compressedBytes)} at byte ${showCount(chunk.byteOffset)}`],
      ['Codec', `${chunk.codec}, from ${showSize(chunk.uncompressedBytes)}`],
      ['Encodings', chunk.encodings.join(', ')],
      ['Values', showCount(chunk.valueCount) + (nullCount ? `, ${showCount(nullCount)} null` : '')],
      ['Min', showBound(min)],
      ['Max', showBound(max)],
      ['Indexes', indexes.filter(Boolean).join(', ') || 'none'],
    ]),
  ]
}
