// What the colours of the layout picture mean.
import type { ColumnChunkMetadata } from '../index.js'

export interface Shade {
  label: string
  /** A custom property of the style sheet. */
  colour: `--${string}`
}

export interface Colouring {
  legend: Shade[]
  shadeOf(chunk: ColumnChunkMetadata, rowGroup: number): Shade
}

/** The first that matches wins: a dictionary's own page is PLAIN, and levels are RLE whatever the values are. */
const ENCODINGS: (Shade & { pattern: RegExp })[] = [
  { label: 'Dictionary', colour: '--oak', pattern: /DICTIONARY/ },
  { label: 'Delta', colour: '--cherry', pattern: /^DELTA/ },
  { label: 'Byte stream split', colour: '--plum', pattern: /^BYTE_STREAM_SPLIT/ },
  { label: 'Plain', colour: '--verdigris', pattern: /^PLAIN/ },
]
const OTHER: Shade = { label: 'Other', colour: '--ash' }

export const BY_ENCODING: Colouring = {
  legend: [...ENCODINGS, OTHER],
  shadeOf: ({ encodings }) => ENCODINGS.find(({ pattern }) => encodings.some(name => pattern.test(name))) ?? OTHER,
}
