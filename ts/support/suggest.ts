import { quote } from './errors.js'

const MAX_LISTED = 12
const MAX_COMPARED_LENGTH = 64

const simplify = (name: string): string =>
  name
    .slice(0, MAX_COMPARED_LENGTH)
    .toLowerCase()
    .replace(/[\s_$-]/g, '')

/** Two swapped neighbours count as one slip. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, index) => index)]
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1]
    for (let j = 0; j < b.length; j++) {
      const swapped = a[i] === b[j - 1] && a[i - 1] === b[j] ? rows[i - 1][j - 1] + 1 : Number.POSITIVE_INFINITY
      row.push(Math.min(row[j] + 1, rows[i][j + 1] + 1, rows[i][j] + +(a[i] !== b[j]), swapped))
    }
    rows.push(row)
  }
  return rows[a.length][b.length]
}

/** What other libraries call our options. */
const OTHER_WORDS = new Map([
  ['compression', 'codec'],
  ['where', 'filter'],
  ['select', 'columns'],
  ['sort', 'orderby'],
  ['skip', 'offset'],
])

/** How many runs of three characters they share. A run at the start counts again. */
function likeness(a: string, b: string): number {
  const [from, to] = [`  ${a}`, `  ${b}`]
  return [...a].filter((_, at) => to.includes(from.slice(at, at + 3))).length
}

/** The choices, with those that resemble `name` first. */
export function likelyFirst(name: string, choices: readonly string[]): string[] {
  const wanted = simplify(name)
  return choices
    .map(choice => {
      const simple = simplify(choice)
      return { choice, score: simple === OTHER_WORDS.get(wanted) ? MAX_COMPARED_LENGTH : likeness(wanted, simple) }
    })
    .sort((a, b) => b.score - a.score)
    .map(({ choice }) => choice)
}

/** The choice that `name` is a slip for, if any. */
export function nearest(name: string, choices: readonly string[]): string | undefined {
  const wanted = simplify(name)
  let best: string | undefined
  let bestDistance = wanted.length > 4 ? 3 : 2
  for (const choice of choices) {
    const distance = editDistance(wanted, simplify(choice))
    if (distance < bestDistance) [best, bestDistance] = [choice, distance]
  }
  return best
}

/** The sentence that follows "There is no …": the likely spelling, or else the choices. */
export function suggest(name: string, choices: readonly string[]): string {
  const best = nearest(name, choices)
  if (best !== undefined) return `Did you mean ${quote(best)}?`
  if (choices.length === 0) return 'There are none to choose from.'
  const more = choices.length > MAX_LISTED ? ` and ${choices.length - MAX_LISTED} more` : ''
  return `Choose from ${likelyFirst(name, choices).slice(0, MAX_LISTED).map(quote).join(', ')}${more}.`
}
