import { expect, test } from 'vitest'
import { Categories } from '../ts/table/categories.ts'
import { readStrings } from '../ts/table/strings.ts'
import { tableOf } from './support/formats.js'

const entriesOf = dictionary => readStrings(dictionary, 0, dictionary.length)

test('many categories keep the order in which they are first met', async () => {
  const categories = new Categories()
  const seen = new Set()
  const dictionaries = []
  for (const kinds of [3, 700, 5000]) {
    const words = Array.from({ length: 6000 }, (_, row) => 'é'.repeat(row % 3) + ((row * 7919) % kinds || ''))
    const table = await tableOf(words.map(word => ({ word })))
    const positions = table.column('word').chunks.flatMap(chunk => [...categories.add(chunk)])
    const entries = entriesOf(categories.dictionary)
    expect(positions.map(position => entries[position])).toEqual(words)
    for (const word of words) seen.add(word)
    dictionaries.push([categories.dictionary, [...seen]])
  }
  // A dictionary that was handed out is not changed by later categories.
  for (const [dictionary, entries] of dictionaries) expect(entriesOf(dictionary)).toEqual(entries)
})
