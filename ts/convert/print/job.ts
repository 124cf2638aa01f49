// A range of rows as a job for native/text/print.cpp.
//
// The request is a goal for the size of the text, the delimiter or 0 for JSON, whether formulas are guarded, and the rows as
// a struct. The job stops after the row that reaches the goal, or before one that it declines. The reply is the number of
// rows and of guards, whether it declined, and the text.
import { Fault, KernelFault } from '../../backend/contract.js'
import { Request } from '../../backend/messages.js'
import { freeNativeReply } from '../../backend/native.js'
import { CsvCells } from '../../display/csv.js'
import { quote } from '../../display/text.js'
import { childrenOf, type Field, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import type { ColumnChunk, DictionaryChunk } from '../../table/chunk.js'
import { isReadAsString, type ValueOptions } from '../../table/scalars.js'
import type { Part } from '../format.js'
import { TextKernel, type TextKernels } from '../text-kernels.js'
import { cellOf, type Layout, type RowRange, rowTooLong, valuesOf } from './rows.js'

/** In the order of `Kind` in C++. */
const KINDS = [
  ...['null', 'struct', 'list', 'map', 'text', 'spelt', 'bytes', 'boolean', 'signed', 'unsigned', 'float'],
  ...['decimal', 'bigDecimal', 'date', 'time', 'timestamp', 'instant', 'int96', 'uuid'],
] as const

const FRACTION_DIGITS = { ms: 3, us: 6, ns: 9 }
const MAX_SCALE = 76

/** How the addon prints a field. */
interface Plan {
  kind: (typeof KINDS)[number]
  /** The digits after the point. */
  detail: number
  /** What the parent writes first, which for the items of a list is once for all. */
  before: Uint8Array | null
  /** What ends a struct or a list. */
  after: Uint8Array | null
  children: Plan[]
}

const bytesOf = (text: string): Uint8Array | null => (text ? Buffer.from(text) : null)

function plan(kind: Plan['kind'], before: string, after = '', children: Plan[] = [], detail = 0): Plan {
  return { kind, detail, before: bytesOf(before), after: bytesOf(after), children }
}

/** Undefined if only TypeScript can spell the values. */
function kindOf(field: PrimitiveField, options: ValueOptions): Plan['kind'] | undefined {
  const { type, physicalType } = field
  if (isReadAsString(field, options)) return physicalType === 'BYTE_ARRAY' ? 'text' : undefined
  if (/^u?int(8|16|32)$/.test(type) || (/^u?int64$/.test(type) && options.int64 !== 'number'))
    return type[0] === 'u' ? 'unsigned' : 'signed'
  if (/^(float|double)/.test(type)) return 'float'
  if (type === 'null' || type === 'boolean' || type === 'date' || type === 'time' || type === 'uuid') return type
  if (type === 'decimal' && options.decimal !== 'number' && field.scale <= MAX_SCALE)
    return physicalType.startsWith('INT') ? type : 'bigDecimal'
  if ((type === 'timestamp' || type === 'int96') && options.timestamp !== 'date')
    return type === 'timestamp' && field.utc ? 'instant' : type
  const isBytes = type.startsWith('geo')
    ? options.geometry !== 'geojson'
    : /^(binary|bson|string|enum|json)$/.test(type)
  return isBytes ? 'bytes' : undefined
}

/** Undefined if only TypeScript can spell the values, or some part of them. */
function planOf(field: Field, options: ValueOptions, before: string): Plan | undefined {
  if (isPrimitive(field)) {
    const kind = kindOf(field, options)
    const detail = 'unit' in field ? FRACTION_DIGITS[field.unit] : 'scale' in field ? field.scale : 0
    return kind && plan(kind, before, '', [], detail)
  }
  const isObject = field.type === 'map' && field.key.type === 'string'
  const prefixOf = ({ name }: Field, index: number): string => {
    if (field.type === 'struct') return `${index > 0 ? ',' : '{'}${quote(name)}:`
    return (isObject ? ['', ':'] : ['[', ','])[index]
  }
  const parts = childrenOf(field)
  const children = parts.flatMap((part, index) => planOf(part, options, prefixOf(part, index)) ?? [])
  if (children.length < parts.length) return undefined
  if (field.type === 'list') return plan('list', before, ']', children)
  if (field.type === 'struct') {
    const isPlain = field.annotation !== 'variant' && new Set(parts.map(({ name }) => name)).size === parts.length
    return isPlain ? plan('struct', before, parts.length > 0 ? '}' : '{}', children) : undefined
  }
  // The addon tells keys apart by their bytes, which does not hold for -0 or NaN.
  const [{ kind }] = children
  if (isObject ? kind !== 'text' : !isPrimitive(field.key) || kind === 'float' || kind === 'boolean') return undefined
  const pairs = isObject ? plan('struct', '{', '', children) : plan('struct', '[', ']', children)
  return plan('map', before, isObject ? '}' : ']', [pairs])
}

/** Sends no more of each buffer than the slots need, since memory that is not the addon's own is copied. */
function describe(request: Request, how: Plan, chunk: ColumnChunk, start: number, end: number): void {
  const bits = (bitmap: Uint8Array | null) => bitmap?.subarray(start >> 3, (end + 7) >> 3) ?? null
  let width = 0
  let values: ArrayBufferView | null = null
  let offsets: Int32Array | null = null
  let indices: DictionaryChunk['indices'] | null = null
  if (chunk.layout === 'fixed') {
    width = chunk.stride * chunk.values.BYTES_PER_ELEMENT
    values = chunk.values.subarray(start * chunk.stride, end * chunk.stride)
  } else if (chunk.layout === 'boolean') values = bits(chunk.values)
  else if (chunk.layout === 'dictionary') {
    indices = chunk.indices.subarray(start, end)
    offsets = chunk.dictionary.offsets
    values = chunk.dictionary.values.subarray(offsets[0])
  } else if (chunk.layout !== 'struct') {
    offsets = chunk.offsets.subarray(start, end + 1)
    if (chunk.layout === 'binary') values = chunk.values.subarray(offsets[0], offsets[end - start])
  }
  const kind = chunk.layout === 'dictionary' && chunk.dictionary.length === 0 ? 'null' : how.kind
  request.words(KINDS.indexOf(kind), end - start, how.detail, width, indices?.BYTES_PER_ELEMENT ?? 0, start & 7)
  for (const buffer of [bits(chunk.validity), values, offsets, indices, how.before, how.after]) request.buffer(buffer)
  request.words(how.children.length)
  for (const [index, child] of how.children.entries()) {
    if (chunk.layout === 'list') describe(request, child, chunk.child, chunk.offsets[start], chunk.offsets[end])
    else if (chunk.layout === 'struct') describe(request, child, chunk.children[index], start, end)
  }
}

function chunkOfCells(cells: string[]): ColumnChunk {
  const offsets = new Int32Array(cells.length + 1)
  for (const [row, cell] of cells.entries()) offsets[row + 1] = offsets[row] + Buffer.byteLength(cell)
  const values = Buffer.from(cells.join(''))
  return { layout: 'binary', length: cells.length, nullCount: 0, validity: null, offsets, values }
}

export interface Printed {
  rowCount: number
  isDeclined: boolean
  text: Part
}

/** The addon does not look for the delimiter in numbers and times. */
export const suitsAddon = ({ csv }: Layout): boolean =>
  !csv || (!csv.style.isTerminal && /^[^\w.+:"\0\x80-\uffff-]$/.test(csv.style.delimiter))

export class PrintJobs {
  readonly #kernels: TextKernels
  readonly #layout: Layout
  /** By the columns of a table, whose options have a say. */
  readonly #plans = new WeakMap<object, Plan[]>()

  constructor(kernels: TextKernels, layout: Layout) {
    this.#kernels = kernels
    this.#layout = layout
  }

  /** Prints rows from the start of the range, until the text has about `sizeGoal` bytes. */
  async print(range: RowRange, sizeGoal: number): Promise<Printed> {
    const { prefixes, suffix, csv } = this.#layout
    const plans =
      this.#plans.get(range.columns) ??
      range.columns.map(
        ({ field, valueOptions }, index) =>
          planOf(field, valueOptions, prefixes[index]) ?? plan('spelt', prefixes[index]),
      )
    this.#plans.set(range.columns, plans)
    const { cells, guardCounts } = this.#spell(range, plans, sizeGoal)
    const count = cells.size > 0 ? guardCounts.length - 1 : range.end - range.start
    const request = new Request().words(TextKernel.PRINT, sizeGoal, csv?.style.delimiter.charCodeAt(0) ?? 0)
    request.words(csv?.style.isRaw === false, KINDS.indexOf('struct'), count, 0, 0, 0, 0)
    for (const buffer of [null, null, null, null, null, bytesOf(suffix)]) request.buffer(buffer)
    request.words(plans.length)
    for (const [index, how] of plans.entries()) {
      const spelt = cells.get(index)
      if (spelt) describe(request, how, chunkOfCells(spelt), 0, count)
      else describe(request, how, range.chunks[index], range.start, range.start + count)
    }
    const reply = await this.#kernels.send(request).catch(error => {
      throw error instanceof KernelFault && error.fault === Fault.TOO_LARGE ? rowTooLong() : error
    })
    const [rowCount, guardCount, isDeclined] = [reply.word(), reply.word(), reply.word() > 0]
    if (csv) csv.guardCount += guardCount + (guardCounts[rowCount] ?? 0)
    const text: Part = reply.buffer(Uint8Array) as Uint8Array
    text.free = () => freeNativeReply(text)
    return { rowCount, isDeclined, text }
  }

  /** The cells of the columns that the addon cannot spell, and how many guards come before each row. */
  #spell(range: RowRange, plans: Plan[], sizeGoal: number): { cells: Map<number, string[]>; guardCounts: number[] } {
    const positions = plans.flatMap(({ kind }, index) => (kind === 'spelt' ? index : []))
    const cells = positions.map((): string[] => [])
    const guardCounts = [0]
    if (positions.length > 0) {
      const columns = positions.map(index => range.columns[index])
      const values = valuesOf({ ...range, columns, chunks: positions.map(index => range.chunks[index]) })
      // These are counted apart, since the job may not get to every row.
      const layout = { ...this.#layout, csv: this.#layout.csv && new CsvCells(this.#layout.csv.style) }
      for (let row = range.start, size = 0; row < range.end && size < sizeGoal; row++) {
        for (const [index, { field }] of columns.entries()) {
          const cell = cellOf(layout, values[index].next().value, field)
          cells[index].push(cell)
          size += cell.length
        }
        guardCounts.push(layout.csv?.guardCount ?? 0)
      }
    }
    return { cells: new Map(positions.map((position, index) => [position, cells[index]])), guardCounts }
  }
}
