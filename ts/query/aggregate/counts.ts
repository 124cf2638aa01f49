import type { PrimitiveField } from '../../format/fields.js'
import { withoutNulls } from '../../table/assemble.js'
import type { ColumnChunk } from '../../table/chunk.js'
import { withRoom } from '../values.js'
import { type Accumulator, countValues } from './accumulator.js'
import { PairTable } from './pair-table.js'
import { NULL_ID, ValueIds } from './value-ids.js'

export class Count implements Accumulator {
  readonly field: PrimitiveField = { name: '', nullable: false, type: 'int64', physicalType: 'INT64' }
  protected counts = new Float64Array(1)

  get byteLength(): number {
    return this.counts.byteLength
  }

  add({ validity }: Pick<ColumnChunk, 'validity'>, groups: Int32Array, groupCount: number): void {
    this.counts = withRoom(this.counts, groupCount)
    if (groupCount === 1 && !validity) this.counts[0] += groups.length
    else countValues(this.counts, validity, groups)
  }

  results(start: number, end: number): ColumnChunk {
    const values = new BigInt64Array(end - start)
    for (let group = start; group < end; group++) values[group - start] = BigInt(this.counts[group])
    return { layout: 'fixed', ...withoutNulls(values.length), values, stride: 1 }
  }
}

export class DistinctCount extends Count {
  readonly #values: ValueIds
  /** Of a group and a value. */
  readonly #pairs = new PairTable()

  constructor(source: PrimitiveField) {
    super()
    this.#values = new ValueIds(source)
  }

  override get byteLength(): number {
    return this.counts.byteLength + this.#values.byteLength + this.#pairs.byteLength
  }

  override add(chunk: ColumnChunk, groups: Int32Array, groupCount: number): void {
    this.counts = withRoom(this.counts, groupCount)
    const [ids, pairs] = [this.#values.of(chunk), this.#pairs]
    for (let slot = 0; slot < ids.length; slot++) {
      const { size } = pairs
      if (ids[slot] !== NULL_ID && pairs.idOf(groups[slot], ids[slot]) === size) this.counts[groups[slot]]++
    }
  }
}
