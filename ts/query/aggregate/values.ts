// Each operator of `values`, as the states that the kernels keep for it and what is made of them at the end.
import { Reduction, type Vector } from '../../backend/query-contract.js'
import { type Field, isFloat, isPrimitive, type PrimitiveField } from '../../format/fields.js'
import type { Batch } from '../../table/chunk.js'
import { emptyChunk, slotsOf, vectorOf } from '../../table/vector.js'
import { comparedColumn, type NamedColumn, namedColumn } from '../columns.js'
import { averagesOf, checkSummable, DOUBLE, sumField, sumsOf } from './sums.js'

/** One value that is kept for each group. */
export interface State {
  reduction: number
  /** Undefined for the count of rows. */
  column: NamedColumn | undefined
  /** Whether each value is counted only once. */
  isDistinct: boolean
  vectorIn(batch: Batch): Vector
  /** An input that changes no result. */
  blank: Vector
}

export interface PlannedValue {
  field: PrimitiveField
  finish(states: Vector[]): Vector
}

const COUNT: PrimitiveField = { name: '', nullable: false, type: 'int64', physicalType: 'INT64' }

function inputOf(column: NamedColumn | undefined, needsValues: boolean): Pick<State, 'vectorIn' | 'blank'> {
  const { field, chunkIn } = column ?? {}
  if (field && chunkIn && isPrimitive(field) && (needsValues || field.type === 'null'))
    return { vectorIn: batch => vectorOf(field, chunkIn(batch)), blank: vectorOf(field, emptyChunk(field)) }
  return { vectorIn: batch => slotsOf(batch.rowCount, chunkIn?.(batch).validity), blank: slotsOf(0) }
}

/** Values that need the same state share it. */
export class States {
  readonly fields: Field[]
  readonly all: State[] = []

  constructor(fields: Field[]) {
    this.fields = fields
  }

  get addsFloats(): boolean {
    return this.all.some(
      ({ reduction, column }) => reduction === Reduction.SUM && isFloat(column?.field as PrimitiveField),
    )
  }

  positionOf(reduction: number, column: NamedColumn | undefined, isDistinct = false): number {
    const known = this.all.findIndex(
      each =>
        each.reduction === reduction &&
        each.column?.field.name === column?.field.name &&
        each.isDistinct === isDistinct,
    )
    if (known >= 0) return known
    return (
      this.all.push({
        reduction,
        column,
        isDistinct,
        ...inputOf(column, isDistinct || reduction !== Reduction.COUNT),
      }) - 1
    )
  }
}

const asKept = (field: PrimitiveField, position: number): PlannedValue => ({
  field,
  finish: states => states[position],
})

function summedColumn({ fields }: States, name: string, use: string): NamedColumn<PrimitiveField> {
  const column = comparedColumn(fields, name, use)
  checkSummable(column.field, use)
  return column
}

function extremeOf(states: States, name: string, use: string, reduction: number): PlannedValue {
  const column = comparedColumn(states.fields, name, use)
  return asKept({ ...column.field, nullable: true }, states.positionOf(reduction, column))
}

export const OPERATORS: Record<string, (states: States, column: string) => PlannedValue> = {
  $count: (states, name) =>
    asKept(COUNT, states.positionOf(Reduction.COUNT, name === '*' ? undefined : namedColumn(states.fields, name))),
  $countDistinct: (states, name) =>
    asKept(COUNT, states.positionOf(Reduction.COUNT, comparedColumn(states.fields, name, '$countDistinct'), true)),
  $sum(states, name) {
    const column = summedColumn(states, name, '$sum')
    const position = states.positionOf(Reduction.SUM, column)
    return { field: sumField(column.field), finish: kept => sumsOf(column.field, kept[position]) }
  },
  $avg(states, name) {
    const column = summedColumn(states, name, '$avg')
    const [sums, counts] = [Reduction.SUM, Reduction.COUNT].map(reduction => states.positionOf(reduction, column))
    return { field: DOUBLE, finish: kept => averagesOf(column.field, kept[sums], kept[counts]) }
  },
  $min: (states, name) => extremeOf(states, name, '$min', Reduction.MIN),
  $max: (states, name) => extremeOf(states, name, '$max', Reduction.MAX),
}
