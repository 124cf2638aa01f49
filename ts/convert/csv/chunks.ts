// From the parsed cells of a column to a chunk of its type.
import { isAscii } from 'node:buffer'
import { isGuarded, removeGuard } from '../../display/formula-guard.js'
import { bitAt, packFlags, setBit } from '../../format/bitmap.js'
import { isText, type PrimitiveField } from '../../format/fields.js'
import type { ColumnChunk, Field } from '../../index.js'
import { ParquetError, quote } from '../../support/errors.js'
import { arrayClassOf, type BooleanChunk, type ChunkBase, type FixedChunk } from '../../table/chunk.js'
import { Misfit, refuse } from '../../table/misfit.js'
import { NOT_FINITE } from '../../table/parse.js'
import { ChunkBuilder } from '../../write/input/builders.js'
import type { Block } from './blocks.js'
import { textOf } from './columns.js'
import type { ParsedColumn, Values } from './contract.js'
import { doubtAbout } from './notes.js'
import { asBuffer, GLANCE_BYTES, glanceAt, unquote } from './rows.js'
import { NULL_WORD, respell, type Spelling, TRUTH } from './spelling.js'

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const APOSTROPHE = 0x27
/** For more cells than this, it pays to decode the whole block at once. */
const FEW_CELLS = 1000

const asciiTexts = new WeakMap<Buffer, string | false>()

/** The text of each listed cell, by its index. A glance may be cut short. */
export function listedTexts({ text }: Block, listed: Uint32Array, isGlance = false): (index: number) => string {
  if (listed.length > 3 * FEW_CELLS && !asciiTexts.has(text))
    asciiTexts.set(text, isAscii(text) && text.toString('latin1'))
  const ascii = asciiTexts.get(text)
  return index => {
    const [start, end] = [listed[3 * index + 1], listed[3 * index + 2]]
    if (isGlance && end - start > GLANCE_BYTES) return glanceAt(text, start, end)
    return unquote(ascii ? ascii.slice(start, end) : text.toString('utf8', start, end))
  }
}

export type CellParser = (cell: string) => unknown

export const hasSpelling = ({ type }: Pick<Field, 'type'>): boolean =>
  /int|float|double|decimal|^date|timestamp/.test(type) && type !== 'interval'

/** A cell that the spellings read differently is refused. */
function plainOf(cell: string, spellings: Spelling[]): string {
  const [plain, other = plain] = spellings.map(spelling => respell(cell, spelling))
  if (other !== plain) throw new Misfit(`${quote(cell)} ${doubtAbout(cell)}.`)
  // With a decimal comma, a point is no part of a number, so the two trade places.
  const isSwapped = plain === undefined && spellings[0].mark === ',' && /^[+-]?[\d.,]+(?:e[+-]?\d+)?$/i.test(cell)
  return isSwapped ? cell.replace(/[.,]/g, mark => (mark === ',' ? '.' : ',')) : (plain ?? cell)
}

/** Text that is not of the type stays text, which the builder refuses. */
function scalarParser(field: Field, spellings: Spelling[]): CellParser {
  const { type } = field
  if (type === 'boolean') return cell => (TRUTH.test(cell) ? /t/i.test(cell) : cell)
  if (/^(?:binary|bson|geo)/.test(type))
    return cell =>
      /^0x[\da-f]*$/i.test(cell) && cell.length % 2 === 0
        ? Buffer.from(cell.slice(2), 'hex')
        : refuse('0x and hex digits', cell)
  if (!hasSpelling(field)) return cell => cell
  const isInteger = /^u?int/.test(type) && type !== 'int96'
  const isFloat = /^float|^double/.test(type)
  return cell => {
    const text = plainOf(cell, spellings)
    if (isInteger && /^[+-]?\d{1,40}$/.test(text)) return BigInt(text)
    if (isFloat && ((NUMBER.test(text) && Number.isFinite(Number(text))) || NOT_FINITE.test(text))) return Number(text)
    return isInteger || isFloat ? cell : text
  }
}

const baseOf = ({ validity, presentCount }: Values, length: number): ChunkBase => ({
  length,
  nullCount: length - presentCount,
  validity: presentCount < length ? validity : null,
})

export class ChunkMaker {
  /** How many cells have lost the apostrophe that guarded them. */
  unguardedCount = 0
  readonly #field: Field
  readonly #isRaw: boolean
  readonly #parse: CellParser

  /** `parseJson` is for a type whose values have parts. */
  constructor(field: Field, spellings: Spelling[], isRaw: boolean, parseJson?: CellParser) {
    this.#field = field
    this.#isRaw = isRaw
    const parse = parseJson ?? scalarParser(field, spellings)
    const takesText = isText(field) || (field.type === 'struct' && field.annotation === 'variant')
    this.#parse = takesText
      ? cell => (cell === '' && field.type === 'json' ? null : parse(this.#unguard(cell)))
      : cell => {
          const text = cell.trim()
          return text === '' || NULL_WORD.test(text) ? null : parse(text)
        }
  }

  make(block: Block, { values, listed }: ParsedColumn): ColumnChunk {
    const { length } = block.lines
    const read = values ?? (this.#field.type === 'string' ? textOf(block.text, listed, length) : undefined)
    if (!read) return this.#build(block, listed, [...block.lines.keys()])
    const chunk = read.offsets ? this.#textChunk(read, read.offsets, length) : this.#complete(block, read, listed)
    if (chunk.nullCount > 0 && !this.#field.nullable)
      this.#build(block, new Uint32Array(), [block.lines.findIndex((_, row) => !bitAt(read.validity, row))])
    return chunk
  }

  #unguard(cell: string): string {
    const text = this.#isRaw ? cell : removeGuard(cell)
    this.unguardedCount += cell.length - text.length
    return text
  }

  #textChunk(values: Values, offsets: Int32Array, length: number): ColumnChunk {
    const bytes = asBuffer(values.bytes)
    if (!this.#isRaw && bytes.includes(APOSTROPHE)) {
      let [removed, keptFrom] = [0, 0]
      for (let row = 0, start = 0; row < length; row++) {
        const end = offsets[row + 1]
        if (start < end && bytes[start] === APOSTROPHE && isGuarded(bytes.toString('utf8', start, end))) {
          bytes.copyWithin(keptFrom - removed++, keptFrom, start)
          keptFrom = start + 1
        }
        offsets[row + 1] -= removed
        start = end
      }
      bytes.copyWithin(keptFrom - removed, keptFrom)
      this.unguardedCount += removed
    }
    return { layout: 'binary', ...baseOf(values, length), offsets, values: values.bytes.subarray(0, offsets[length]) }
  }

  /** Adds the listed cells that the job has not read to those that it has. */
  #complete(block: Block, values: Values, listed: Uint32Array): ColumnChunk {
    const [{ length }, { bytes, validity }] = [block.lines, values]
    const isBoolean = this.#field.type === 'boolean'
    const Items = arrayClassOf(this.#field as PrimitiveField)
    const items = new Items(bytes.buffer, bytes.byteOffset, length)
    const rows: number[] = []
    for (let i = 0; i < listed.length; i += 3) if (!bitAt(validity, listed[i])) rows.push(listed[i])
    if (rows.length > 0) {
      const others = this.#build(block, listed, rows) as FixedChunk | BooleanChunk
      for (const [slot, row] of rows.entries()) {
        if (others.validity && !bitAt(others.validity, slot)) continue
        items[row] = isBoolean ? bitAt(others.values as Uint8Array, slot) : others.values[slot]
        setBit(validity, row)
        values.presentCount++
      }
    }
    const base = baseOf(values, length)
    return isBoolean
      ? { layout: 'boolean', ...base, values: packFlags(bytes) }
      : { layout: 'fixed', ...base, values: items, stride: 1 }
  }

  /** A slot for each of `rows`, which is null unless the row's cell is listed. */
  #build(block: Block, listed: Uint32Array, rows: number[]): ColumnChunk {
    const { name } = this.#field
    const builder = new ChunkBuilder(this.#field, [name], { bytes: 0 })
    const textAt = listedTexts(block, listed)
    let index = 0
    try {
      for (const row of rows) {
        while (listed[3 * index] < row) index++
        builder.add(listed[3 * index] === row ? this.#parse(textAt(index)) : null)
      }
    } catch (error) {
      if (!(error instanceof Misfit)) throw error
      const line = block.firstLine + block.lines[rows[builder.length]]
      throw new ParquetError('INVALID_VALUE', `On line ${line}: ${error.message}`, { column: name })
    }
    return builder.finish()
  }
}
