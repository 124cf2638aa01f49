// A test of a column whose conversion does not keep the order of values, as from numbers to text. The file's values are
// read, converted and tested, and those that pass become a test in the file's own type.
import { isText, type PrimitiveField } from '../../format/fields.js'
import { compareKeys, type Key } from '../../format/order.js'
import type { Test } from '../../plan/condition.js'
import { operandKindOf } from '../../plan/operands.js'
import { streamBatches } from '../../read/api/results.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { scannableFile } from '../../read/scan/parts.js'
import { readValues } from '../../table/values.js'
import { convertValues } from '../schema/convert.js'
import { passes } from './conditions.js'

/** `inFile` names the file's column, and `test` is of the dataset's. */
export async function testByValues(test: Test, inFile: Test, file: OpenFile, options: ResolvedOptions): Promise<Test> {
  const [wanted, stored] = [test, inFile].map(({ field }) => ({ ...field, nullable: true }) as PrimitiveField)
  const { backend, threads, signal, limits } = options
  const asText = isText(wanted) ? ({ binary: 'string' } as const) : {}
  const { place } = operandKindOf(stored, asText)
  const verdicts = new Map<unknown, { key: Key; isMatch: boolean }>()
  let matchesNaN = false
  const reading = { backend, threads, signal, limits, ...asText, columns: [inFile.path] }
  for await (const table of streamBatches(scannableFile(file), reading)) {
    const leaves = table.toRows().map(row => inFile.path.reduce((group, step) => Object(group)[step], row as unknown))
    const values = [...new Set(leaves)].filter(value => value !== null && value !== undefined)
    const chunk = await convertValues(values, stored, wanted)
    const converted = readValues(wanted, chunk, {}, 0, values.length)
    for (const [index, value] of values.entries()) {
      const isMatch = passes(test, converted[index])
      if (Number.isNaN(value)) matchesNaN = isMatch
      else {
        const key = place(value)?.from as Key
        verdicts.set(String(key), { key, isMatch })
      }
    }
  }
  const sorted = [...verdicts.values()].sort((a, b) => compareKeys(a.key, b.key))
  const cuts = sorted.filter(({ isMatch }, index) => isMatch !== (sorted[index - 1]?.isMatch ?? false))
  return { ...inFile, pattern: undefined, matchesNaN, keys: { startsInside: false, cuts: cuts.map(({ key }) => key) } }
}
