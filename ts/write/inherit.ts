// What `convert` and `compact` ask of the files that they replace.

import { Codec } from '../format/enums.js'
import type { Footer } from '../format/footer.js'
import { leafName } from '../format/schema.js'
import { ParquetError } from '../support/errors.js'
import type { CodecName, WriteOptions } from './options.js'

const CODECS: Record<number, CodecName> = {
  [Codec.ZSTD]: 'zstd',
  [Codec.GZIP]: 'gzip',
  [Codec.BROTLI]: 'brotli',
  [Codec.LZ4_RAW]: 'lz4',
}

/** The codec and the Bloom filters of the first file that has rows. One without compression gives `forUncompressed`. */
export function inheritedOptions(
  footers: Footer[],
  forUncompressed?: CodecName,
): Pick<WriteOptions, 'codec' | 'bloomFilters'> {
  const footer = footers.find(({ rowGroups }) => rowGroups.length > 0)
  const chunks = footer?.leaves.map(leaf => ({ leaf, meta: footer.rawChunk(0, leaf).meta })) ?? []
  const codec = chunks.find(({ meta }) => meta)?.meta?.codec ?? Codec.SNAPPY
  return {
    codec: codec === Codec.UNCOMPRESSED ? forUncompressed : CODECS[codec],
    // DuckDB gives even a boolean column one.
    bloomFilters: chunks.flatMap(({ leaf, meta }) =>
      meta?.bloomFilterOffset === undefined || leaf.field.type === 'boolean' ? [] : [leafName(leaf)],
    ),
  }
}

export function refuseUnknownTypes({ leaves }: Pick<Footer, 'leaves'>, source?: string): void {
  const leaf = leaves.find(each => each.isAnnotationUnknown)
  if (!leaf) return
  throw new ParquetError('UNSUPPORTED', 'This column has a type that we do not know, and a rewrite would lose it.', {
    source,
    column: leafName(leaf),
  })
}
