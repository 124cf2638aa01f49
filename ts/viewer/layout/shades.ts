// What the colours of the layout mean.
import { RULE_NAMES } from '../../display/plan.js'
import type { Band, Piece, Plan } from '../engine/protocol.js'

export interface Shade {
  label: string
  /** A custom property of the style sheet. Without one, the piece is hollow and hatched, as all that is skipped is. */
  colour?: `--${string}`
}

/** The first that matches wins: a dictionary's own page is PLAIN, and levels are RLE whatever the values are. */
const ENCODINGS: (Shade & { pattern: RegExp })[] = [
  { label: 'Dictionary', colour: '--oak', pattern: /DICTIONARY/ },
  { label: 'Delta', colour: '--cherry', pattern: /^DELTA/ },
  { label: 'Byte stream split', colour: '--plum', pattern: /^BYTE_STREAM_SPLIT/ },
  { label: 'Plain', colour: '--verdigris', pattern: /^PLAIN/ },
]
const OTHER: Shade = { label: 'Other', colour: '--ash' }
export const READ = { label: 'Read', colour: '--oak' } as const
const SKIPPED: Shade = { label: 'Skipped' }

const ruleName = (rule: NonNullable<Band['skippedBy']>): string => (rule === 'partition' ? rule : RULE_NAMES[rule])

export const fateOf = ({ skippedBy }: Band): string => (skippedBy ? `Skipped by ${ruleName(skippedBy)}` : 'Read')

export function legendOf(plan: Plan | undefined): Shade[] {
  if (!plan) return [...ENCODINGS, OTHER]
  const rules = [...new Set([...plan.rules, ...(plan.skipsPages ? (['pageIndex'] as const) : [])])]
  return rules.length > 0 ? [READ, { label: `Skipped by ${rules.map(ruleName).join(', ')}` }] : [READ]
}

export function shadeOf(band: Band, { encodings, readShares }: Piece, isFiltered: boolean): Shade {
  if (isFiltered) return band.skippedBy || readShares ? SKIPPED : READ
  return ENCODINGS.find(({ pattern }) => encodings.some(name => pattern.test(name))) ?? OTHER
}
