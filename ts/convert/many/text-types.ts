// The types of many CSV or JSON files together, from those that were inferred for each.
import { nameIdentity, namesOf } from '../../dataset/schema/names.js'
import { widerPrimitive } from '../../dataset/schema/widen.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField, primitivesOf } from '../../format/fields.js'
import type { ColumnChunk, FieldDescription, FixedChunk, Table } from '../../index.js'
import { mapLeafChunks } from '../../table/leaves.js'
import { parseDecimal } from '../../table/parse.js'
import { fitsAsItIs, resolveFields } from '../../write/schema/fields.js'
import { NULL_WORD } from '../csv/spelling.js'

/** What the values of one file's leaf say beyond its type. */
interface Facts {
  /** Whether it has an integer that a double may round. */
  isLong: boolean
  /** The most digits after the point of a double. Infinite if a decimal is not sure to hold one of them. */
  scale: number
}

const PRECISION = 38
const MAX_WHOLE_DIGITS = 19

function observeLeaf(facts: Facts, { type }: Field, chunk: ColumnChunk): void {
  const { values } = chunk as FixedChunk
  if (type === 'int64') facts.isLong ||= values.some(value => !Number.isSafeInteger(Number(value)))
  if (type !== 'double') return
  for (const value of values as Float64Array) {
    if (!(Math.abs(value) < 10 ** MAX_WHOLE_DIGITS)) facts.scale = Number.POSITIVE_INFINITY
    if (facts.scale > PRECISION) return
    if (Math.round(value * 10 ** facts.scale) / 10 ** facts.scale !== value)
      facts.scale = Math.max(facts.scale, parseDecimal(String(value))?.scale ?? 0)
  }
}

function hasValue(cells: Iterable<unknown>): boolean {
  for (const cell of cells) {
    const text = String(cell ?? '').trim()
    if (text !== '' && !NULL_WORD.test(text)) return true
  }
  return false
}

function groupBy(lists: Field[][], identify: (name: string) => string): Map<string, Field[]> {
  const groups = new Map<string, Field[]>()
  for (const field of lists.flat())
    if (!groups.get(identify(field.name))?.push(field)) groups.set(identify(field.name), [field])
  return groups
}

export class TextTypes {
  readonly #textType: 'string' | 'json'
  readonly #columns: Field[][]
  readonly #doubtful: Set<Field>
  /** Columns of CSV that are text only for want of a value. */
  readonly #blank = new Set<Field>()
  readonly #facts = new Map<Field, Facts>()

  constructor(schemas: Field[][], textType: 'string' | 'json') {
    this.#textType = textType
    // Letter case sets the keys of JSON apart, and not the headers of CSV.
    this.#columns = [...groupBy(schemas, textType === 'json' ? String : nameIdentity(schemas.map(namesOf))).values()]
    const isAlike = (all: Field[]): boolean =>
      all.every(field => fitsAsItIs(field, all[0]) && fitsAsItIs(all[0], field))
    const hasFraction = (field: Field): boolean =>
      primitivesOf(field).some(({ type }) => ['double', 'decimal'].includes(type))
    const inDoubt = (all: Field[]): Field[] =>
      all.some(hasFraction) ? all : all.filter(({ type }) => type === 'string' && textType === 'string')
    this.#doubtful = new Set(this.#columns.filter(all => !isAlike(all)).flatMap(inDoubt))
  }

  /** The positions of a file's columns whose values have a say. An empty column of CSV, for one, has any type. */
  doubtfulIn(fields: Field[]): number[] {
    return [...fields.keys()].filter(position => this.#doubtful.has(fields[position]))
  }

  async observe(fields: Field[], positions: number[], tables: AsyncIterable<Table>): Promise<void> {
    for (const leaf of positions.flatMap(position => primitivesOf(fields[position])))
      this.#facts.set(leaf, { isLong: false, scale: 0 })
    const texts = positions.map(position => fields[position]).filter(({ type }) => type === 'string')
    if (this.#textType === 'string') for (const field of texts) this.#blank.add(field)
    for await (const table of tables) {
      for (const position of positions) {
        if (this.#blank.has(fields[position]) && hasValue(table.column(position))) this.#blank.delete(fields[position])
        const leaves = primitivesOf(fields[position])
        for (const chunk of table.column(position).chunks) {
          mapLeafChunks(fields[position], chunk, (inner, index) => {
            observeLeaf(this.#facts.get(leaves[index]) as Facts, leaves[index], inner)
            return inner
          })
        }
      }
    }
  }

  merge(): Field[] {
    return resolveFields(this.#columns.map(all => this.#merge(all)))
  }

  #merge(given: Field[]): FieldDescription {
    const base = { name: given[0].name, nullable: given.some(field => field.nullable) }
    const all = given.filter(field => field.type !== 'null' && !this.#blank.has(field))
    const [first = given[0]] = all
    if (all.every(field => fitsAsItIs(field, first) && fitsAsItIs(first, field))) return { ...first, ...base }
    const areAll = (type: Field['type']): boolean => all.every(field => field.type === type)
    if (areAll('list')) return { ...base, type: 'list', element: this.#merge(all.flatMap(childrenOf)) }
    if (areAll('struct')) {
      const members = [...groupBy(all.map(childrenOf), String).values()]
      return { ...base, type: 'struct', fields: members.map(member => this.#merge(member)) }
    }
    return { type: this.#textType, ...(all.every(isPrimitive) && this.#widen(all)), ...base }
  }

  #widen(all: PrimitiveField[]): Omit<FieldDescription, 'name'> | undefined {
    if (all.every(({ type }) => ['int64', 'double', 'decimal'].includes(type))) {
      if (!all.some(leaf => leaf.type === 'decimal' || this.#facts.get(leaf)?.isLong)) return { type: 'double' }
      const scaleOf = (leaf: Field): number =>
        leaf.type === 'decimal' ? leaf.scale : (this.#facts.get(leaf)?.scale ?? 0)
      const scale = all.reduce((most, leaf) => Math.max(most, scaleOf(leaf)), 0)
      return scale <= PRECISION - MAX_WHOLE_DIGITS ? { type: 'decimal', precision: PRECISION, scale } : undefined
    }
    if (!all.every(({ type }) => type === 'timestamp')) return undefined
    return all.reduce<PrimitiveField | undefined>((wide, leaf) => wide && widerPrimitive(wide, leaf), all[0])
  }
}
