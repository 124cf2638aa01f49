// Schemas from which TypeScript infers the type of a row.
import type { ArrowTraits, DurationUnit, GroupAnnotation, PrimitiveField, TimeUnit } from '../../format/fields.js'
import type { Decimal } from '../../table/decimal.js'
import type { Timestamp } from '../../table/timestamp.js'

/** A field whose defaults may be left out. The fields of any schema that was read are of this type too. */
export interface FieldDescription extends ArrowTraits {
  name: string
  type: PrimitiveField['type'] | 'list' | 'map' | 'struct' | 'variant'
  /** False by default. */
  nullable?: boolean
  fieldId?: number
  physicalType?: PrimitiveField['physicalType']
  typeLength?: number
  precision?: number
  scale?: number
  unit?: TimeUnit
  utc?: boolean
  crs?: string
  algorithm?: string
  annotation?: GroupAnnotation
  fields?: readonly FieldDescription[]
  element?: Omit<FieldDescription, 'name'>
  key?: Omit<FieldDescription, 'name'>
  value?: Omit<FieldDescription, 'name'>
}

/** `Value` is what is read, and `Input` what may be written. The two members exist only as types. */
export interface ColumnType<Value = unknown, Input = Value> extends Omit<FieldDescription, 'name'> {
  readonly read?: [Value]
  readonly written?: [Input]
}

export interface SchemaDescription<Row = unknown, Input = Row> {
  fields: readonly FieldDescription[]
  readonly read?: [Row]
  readonly written?: [Input]
}

/** The type of the rows that are read from a file of this schema. */
export type RowOf<T extends { readonly read?: [unknown] }> = NonNullable<T['read']>[0]
/** The type of the rows that may be written with this schema. */
export type InputOf<T extends { readonly written?: [unknown] }> = NonNullable<T['written']>[0]

type Members = Record<string, ColumnType>
type ReadMembers<M extends Members> = { [Name in keyof M]: RowOf<M[Name]> }
type NullableNames<M extends Members> = { [Name in keyof M]: null extends InputOf<M[Name]> ? Name : never }[keyof M]
type WrittenMembers<M extends Members> = { [Name in Exclude<keyof M, NullableNames<M>>]: InputOf<M[Name]> } & {
  [Name in NullableNames<M>]?: InputOf<M[Name]>
}

type Moment = Date | Timestamp | string

const simple =
  <Value, Input = Value>(type: ColumnType['type']) =>
  (): ColumnType<Value, Input> => ({ type })

const named = (members: Members): FieldDescription[] =>
  Object.entries(members).map(([name, type]) => ({ ...type, name }))

/** Column types. Each is required unless it is wrapped in `optional`. */
export const t = {
  boolean: simple<boolean>('boolean'),
  int8: simple<number>('int8'),
  int16: simple<number>('int16'),
  int32: simple<number>('int32'),
  int64: simple<bigint, bigint | number>('int64'),
  uint8: simple<number>('uint8'),
  uint16: simple<number>('uint16'),
  uint32: simple<number>('uint32'),
  uint64: simple<bigint, bigint | number>('uint64'),
  float16: simple<number>('float16'),
  float: simple<number>('float'),
  double: simple<number>('double'),
  string: simple<string>('string'),
  enum: simple<string>('enum'),
  json: simple<string>('json'),
  uuid: simple<string>('uuid'),
  bson: simple<Uint8Array>('bson'),
  date: simple<Date, Moment>('date'),
  interval: simple<{ months: number; days: number; milliseconds: number }>('interval'),
  /** Any value, with its own type in each row. */
  variant: simple<unknown>('variant'),
  /** With a length, every value must have it. */
  binary: (typeLength?: number): ColumnType<Uint8Array> => ({ type: 'binary', typeLength }),
  geometry: (crs?: string): ColumnType<Uint8Array> => ({ type: 'geometry', crs }),
  geography: (crs?: string, algorithm?: string): ColumnType<Uint8Array> => ({ type: 'geography', crs, algorithm }),
  decimal: (precision: number, scale: number): ColumnType<Decimal, Decimal | number | bigint | string> => ({
    type: 'decimal',
    precision,
    scale,
  }),
  time: (unit?: TimeUnit): ColumnType<string> => ({ type: 'time', unit }),
  timestamp: (unit?: TimeUnit, options?: { utc?: boolean; timeZone?: string }): ColumnType<Timestamp, Moment> => ({
    type: 'timestamp',
    unit,
    ...options,
  }),
  /** A length of time, as a count of `unit`. */
  duration: (unit: DurationUnit = 'us'): ColumnType<bigint, bigint | number> => ({ type: 'int64', duration: unit }),
  optional: <Value, Input>(type: ColumnType<Value, Input>): ColumnType<Value | null, Input | null | undefined> => ({
    ...type,
    nullable: true,
  }),
  list: <Value, Input>(element: ColumnType<Value, Input>): ColumnType<Value[], readonly Input[]> => ({
    type: 'list',
    element,
  }),
  map: <K extends ColumnType, V extends ColumnType>(
    key: K,
    value: V,
  ): ColumnType<Map<RowOf<K>, RowOf<V>>, ReadonlyMap<InputOf<K>, InputOf<V>>> => ({ type: 'map', key, value }),
  struct: <M extends Members>(members: M): ColumnType<ReadMembers<M>, WrittenMembers<M>> => ({
    type: 'struct',
    fields: named(members),
  }),
}

export function defineSchema<M extends Members>(columns: M): SchemaDescription<ReadMembers<M>, WrittenMembers<M>> {
  return { fields: named(columns) }
}
