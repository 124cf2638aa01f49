// What the colours of the layout picture mean.
import { RULE_NAMES, type Rule } from '../display/plan.js'
import { showSize } from '../display/text.js'
import type { ColumnChunkMetadata, ColumnExplanation, Explanation } from '../index.js'
import type { Cell } from './surface.js'

export interface Shade {
  label: string
  /** A custom property of the style sheet. */
  colour: `--${string}`
}

export interface Colouring {
  legend: Shade[]
  shadeOf(chunk: ColumnChunkMetadata, cell: Cell): Shade
  /** Byte ranges to paint as read, over the chunk's own shade. */
  readRangesOf?(cell: Cell): ColumnExplanation['ranges']
  describe?(chunk: ColumnChunkMetadata, cell: Cell): string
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

export const READ: Shade = { label: 'Read', colour: '--oak' }
const PARTLY_READ: Shade = { label: 'Pages skipped', colour: '--mist' }
const RULE_COLOURS: Record<Rule, Shade['colour']> = {
  statistics: '--ash',
  bloomFilter: '--plum',
  dictionary: '--cherry',
  pageIndex: '--verdigris',
  range: '--ash',
  order: '--ash',
  footer: '--ash',
}
const skippedBy = (rule: Rule): Shade => ({ label: `Skipped by ${RULE_NAMES[rule]}`, colour: RULE_COLOURS[rule] })

/** The plan must be for all columns, so that they line up with the chunks. */
export function byPlan({ rowGroups, pagesSkipped }: Explanation): Colouring {
  const rules = new Set(rowGroups.flatMap(group => group.skippedBy ?? []))
  const partOf = ({ row, column }: Cell): ColumnExplanation | undefined => {
    const explained = rowGroups[row].columns[column]
    return explained?.pagesSkipped ? explained : undefined
  }
  return {
    legend: [READ, ...(pagesSkipped > 0 ? [PARTLY_READ] : []), ...[...rules].map(skippedBy)],
    shadeOf(_, cell) {
      const rule = rowGroups[cell.row].skippedBy
      if (rule) return skippedBy(rule)
      return partOf(cell) ? PARTLY_READ : READ
    },
    readRangesOf: cell => partOf(cell)?.ranges ?? [],
    describe(chunk, cell) {
      const part = partOf(cell)
      if (!part) return this.shadeOf(chunk, cell).label
      return `Reads ${showSize(part.bytesToRead)}, skips ${part.pagesSkipped} of its pages`
    },
  }
}
