// The types of reads that are given a schema. A name that the schema lacks is a compile error.
import type { Comparisons, Filter, Operand } from '../plan/filter.js'
import type { SortColumn } from '../plan/sort-column.js'
import type { AggregateOptions } from '../query/options.js'
import type { BatchOptions, OpenOptions, ReadOptions } from '../read/file/options.js'
import type { Decimal } from '../table/decimal.js'
import type { ValueOptions } from '../table/scalars.js'
import type { Table } from '../table/table.js'
import type { Timestamp } from '../table/timestamp.js'
import type { PeriodKey } from '../table/truncate.js'
import type { SchemaDescription } from '../write/schema/schema-builder.js'

export type NameOf<Row> = keyof Row & string

type Scalar = string | number | bigint | boolean | Uint8Array | Date | Timestamp | Decimal

type OrNull<Value> = Value extends Scalar | null
  ? Value | null
  : Value extends Map<infer Key, infer Item>
    ? Map<Key, OrNull<Item>> | null
    : WithNulls<Value> | null

/** Any file of a dataset may lack a column or a member, which is then null. */
export type WithNulls<Row> = unknown extends Row ? Row : { [Name in keyof Row]: OrNull<Row[Name]> }

/** The names of the columns whose values are of a kind. */
type NameWith<Row, Kind> = { [Name in NameOf<Row>]: NonNullable<Row[Name]> extends Kind ? Name : never }[NameOf<Row>]

/** Only its first step is checked. */
type PathIn<Row> = `${Exclude<NameOf<Row>, NameWith<Row, Scalar>>}.${string}`

type OperandFor<Value> = Value extends number | bigint
  ? number | bigint
  : Value extends Decimal
    ? Decimal | number | bigint | string
    : Value extends Date | Timestamp
      ? Date | Timestamp | string
      : Value extends Scalar
        ? Value
        : Operand

type Ordered = '$eq' | '$ne' | '$lt' | '$lte' | '$gt' | '$gte'

type ComparisonsOf<Value> = Omit<Comparisons, Ordered | '$in' | '$nin' | '$not'> & {
  [Operator in Ordered]?: OperandFor<Value> | null
} & {
  $in?: readonly (OperandFor<Value> | null)[]
  $nin?: readonly (OperandFor<Value> | null)[]
  $not?: ComparisonsOf<Value>
}

export type FilterOf<Row> = {
  [Name in NameOf<Row>]?: OperandFor<NonNullable<Row[Name]>> | ComparisonsOf<NonNullable<Row[Name]>> | null
} & { [Path in PathIn<Row>]?: Filter[string] } & {
  $and?: readonly FilterOf<Row>[]
  $or?: readonly FilterOf<Row>[]
  $not?: FilterOf<Row>
}

type OrderOf<Name extends string> = readonly (Name | (SortColumn & { column: Name }))[]

/** The options for plainer values are left out, since they would change the types that the schema states. */
type Typed<Options, Row, Name> = Omit<Options, 'columns' | 'filter' | 'orderBy' | keyof ValueOptions> & {
  columns?: readonly Name[]
  filter?: FilterOf<Row>
  orderBy?: OrderOf<NameOf<Row> | PathIn<Row>>
}

export type TypedOpenOptions<Row, Name> = Typed<OpenOptions, NoInfer<Row>, Name> & {
  schema: SchemaDescription<Row, unknown>
}

type KeyOf<Row> = NameWith<Row, Scalar> | (PeriodKey & { column: NameWith<Row, Date | Timestamp> })

type ValueOf<Row> =
  | { $count: NameOf<Row> | '*' }
  | { $countDistinct: NameWith<Row, Scalar> }
  | { $sum: NameWith<Row, number | bigint | Decimal> }
  | { $avg: NameWith<Row, number | bigint | Decimal> }
  | { $min: NameWith<Row, Scalar> }
  | { $max: NameWith<Row, Scalar> }

type KeyName<Key> = Key extends string
  ? Key
  : Key extends { as: infer Name extends string }
    ? Name
    : Key extends { column: infer Name extends string }
      ? Name
      : never

type KeyValue<Row, Key> = Key extends keyof Row
  ? Row[Key]
  : Key extends { by: infer By; column: infer Name extends keyof Row }
    ? (By extends 'hour' | 'minute' ? Timestamp : Date) | Extract<Row[Name], null>
    : never

/** A sum of numbers is a bigint if the file stores them as integers. */
type SumOf<Value> = Value extends number ? number | bigint : Value

type ResultOf<Row, Value> = Value extends { $sum: infer Name extends keyof Row }
  ? SumOf<Row[Name]> | null
  : Value extends { $min: infer Name extends keyof Row } | { $max: infer Name extends keyof Row }
    ? Row[Name] | null
    : Value extends { $avg: string }
      ? number | null
      : bigint

type GroupOf<Row, Key, Values> = { [Each in Key as KeyName<Each>]: KeyValue<Row, Each> } & {
  -readonly [Name in keyof Values]: ResultOf<Row, Values[Name]>
}

type TypedAggregateOptions<Row, Key, Values> = Omit<
  AggregateOptions,
  'groupBy' | 'values' | 'filter' | 'orderBy' | keyof ValueOptions
> & {
  groupBy?: readonly Key[]
  values?: Values
  filter?: FilterOf<Row>
  orderBy?: OrderOf<NoInfer<NameOf<GroupOf<Row, Key, Values>>>>
}

/** The reads of a file or a dataset that was opened with a schema. `Opened` are the columns that it was opened with. */
export interface TypedReads<Row, Opened extends NameOf<Row>> {
  read<Name extends NameOf<Row> = Opened>(options?: Typed<ReadOptions, Row, Name>): Promise<Table<Pick<Row, Name>>>
  batches<Name extends NameOf<Row> = Opened>(
    options?: Typed<BatchOptions, Row, Name>,
  ): AsyncGenerator<Table<Pick<Row, Name>>>
  rows<Name extends NameOf<Row> = Opened>(options?: Typed<ReadOptions, Row, Name>): AsyncGenerator<Pick<Row, Name>>
  count(options?: Typed<ReadOptions, Row, NameOf<Row>>): Promise<number>
  aggregate<
    const Key extends KeyOf<Row> = never,
    const Values extends Record<string, ValueOf<Row>> = Record<never, never>,
  >(options: TypedAggregateOptions<Row, Key, Values>): Promise<Table<GroupOf<Row, Key, Values>>>
}
