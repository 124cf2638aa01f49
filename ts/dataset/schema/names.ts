// Names that differ only in letter case are one name, unless some file has both.

import { nearest } from '../../support/suggest.js'

export interface Named {
  name: string
}

const fold = (name: string): string => name.toLowerCase()

/** Gives the same text for names that stand for one column. Each list holds the names of one file. */
export function nameIdentity(lists: Iterable<string[]>): (name: string) => string {
  const ambiguous = new Set<string>()
  for (const names of lists) {
    const seen = new Set<string>()
    for (const folded of names.map(fold)) (seen.has(folded) ? ambiguous : seen).add(folded)
  }
  return name => (ambiguous.has(fold(name)) ? name : fold(name))
}

export const namesOf = (items: readonly Named[]): string[] => items.map(item => item.name)

/** Finds among a file's `stored` fields the one that a name of `merged` stands for. */
export function finderIn<Item extends Named>(
  stored: readonly Item[],
  merged: readonly Named[],
): (name: string) => Item | undefined {
  const identify = nameIdentity([namesOf(stored), namesOf(merged)])
  const byIdentity = new Map(stored.map(item => [identify(item.name), item]))
  return name => byIdentity.get(identify(name))
}

const withoutDigits = (name: string): string => name.replace(/\d/g, '')

/** Whether `name` looks like a slip for one of `others`. Names such as `x` and `y`, or `line1` and `line2`, differ on purpose. */
export const looksMisspelt = (name: string, others: string[]): boolean =>
  name.length > 2 &&
  nearest(
    name,
    others.filter(other => withoutDigits(other) !== withoutDigits(name)),
  ) !== undefined
