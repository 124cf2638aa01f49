// A test of a column whose conversion does not keep the order of values, as from numbers to text. The file's values are
// read, converted and tested, and those that pass become a test in the file's own type.
import { childrenOf, type Field, isText, type PrimitiveField } from '../../format/fields.js'
import { compareKeys, type Key } from '../../format/order.js'
import type { Test } from '../../plan/condition.js'
import type { KeySet } from '../../plan/key-set.js'
import { operandKindOf } from '../../plan/operands.js'
import { streamBatches } from '../../read/api/results.js'
import type { OpenFile } from '../../read/file/context.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import { scannableFile } from '../../read/scan/parts.js'
import { inTurn } from '../../support/turns.js'
import { readValues } from '../../table/values.js'
import { convertValues } from '../schema/convert.js'
import { keyOf, passesKey } from './conditions.js'

/** The values at the end of a path that starts below `field`, in all its lists and maps. */
function valuesAt(value: unknown, field: Field, [step, ...rest]: string[]): unknown[] {
  if (value === null || value === undefined) return []
  if (step === undefined) return [value]
  const child = childrenOf(field).find(({ name }) => name === step) as Field
  if (field.type === 'struct') return valuesAt((value as Record<string, unknown>)[step], child, rest)
  const entries = value as Map<unknown, unknown>
  const items = field.type === 'map' && child === field.key ? entries.keys() : entries.values()
  return [...items].flatMap(item => valuesAt(item, child, rest))
}

/** The steps of `path` down to the first list or map, which is read whole. */
function pathToRead(fields: Field[], [step, ...rest]: string[]): string[] {
  const field = fields.find(({ name }) => name === step) as Field
  return field.type === 'struct' ? [step, ...pathToRead(field.fields, rest)] : [step]
}

/** A distinct value of a column, as the file has it and as the dataset has. */
interface Conversion {
  stored: Key
  converted: Key | null
}

/** In the order of the stored keys, with NaN last. `inFile` names the file's column, and `test` is of the dataset's. */
async function conversionsOf(
  test: Test,
  inFile: Test,
  file: OpenFile,
  options: ResolvedOptions,
): Promise<Conversion[]> {
  const [wanted, stored] = [test, inFile].map(({ field }) => ({ ...field, nullable: true }) as PrimitiveField)
  const { backend, threads, signal, limits } = options
  const asText = isText(wanted) ? ({ binary: 'string' } as const) : {}
  const { place } = operandKindOf(stored, asText)
  const { fields } = file.footer.schema
  const row: Field = { name: '', nullable: false, type: 'struct', fields }
  const found = new Map<string, Conversion>()
  const reading = { backend, threads, signal, limits, ...asText, columns: [pathToRead(fields, inFile.path)] }
  for await (const table of streamBatches(scannableFile(file), reading)) {
    const values = [...new Set(table.toRows().flatMap(each => valuesAt(each, row, inFile.path)))]
    const converted = readValues(wanted, await convertValues(values, stored, wanted), {}, 0, values.length)
    for (const [index, value] of values.entries()) {
      const key = Number.isNaN(value) ? Number.NaN : (place(value)?.from as Key)
      found.set(String(key), { stored: key, converted: keyOf(wanted, converted[index]) })
    }
  }
  const rankOf = ({ stored }: Conversion): number => +Number.isNaN(stored)
  return [...found.values()].sort((a, b) => rankOf(a) - rankOf(b) || compareKeys(a.stored, b.stored))
}

function storedKeysOf(test: Test, conversions: Conversion[]): { keys: KeySet; matchesNaN: boolean } {
  const cuts: Key[] = []
  let matchesNaN = false
  for (const { stored, converted } of conversions) {
    const isMatch = passesKey(test, converted)
    if (Number.isNaN(stored)) matchesNaN = isMatch
    else if (isMatch !== (cuts.length % 2 === 1)) cuts.push(stored)
  }
  return { keys: { startsInside: false, cuts }, matchesNaN }
}

/** Each column is read once, however many tests it has. */
export async function testsByValues(
  tests: Test[],
  translate: (test: Test) => Test,
  file: OpenFile,
  options: ResolvedOptions,
): Promise<Map<Test, Test>> {
  const columns = new Map<Field, Conversion[]>()
  const byValues = new Map<Test, Test>()
  for (const test of tests) {
    const { among, pattern, isNegated, ...inFile } = translate(test)
    const conversions = columns.get(test.field) ?? (await conversionsOf(test, inFile, file, options))
    columns.set(test.field, conversions)
    byValues.set(test, { ...inFile, ...(await inTurn(() => storedKeysOf(test, conversions))) })
  }
  return byValues
}
