// Thrift structs described as data, from which TypeScript infers their types.

/** The type numbers of the compact protocol. */
export const Wire = {
  STOP: 0,
  TRUE: 1,
  FALSE: 2,
  I8: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  DOUBLE: 7,
  BINARY: 8,
  LIST: 9,
  SET: 10,
  MAP: 11,
  STRUCT: 12,
  UUID: 13,
} as const

export interface Member {
  name: string
  shape: Shape<unknown>
}

export type Shape<T> = { readonly wire: number; readonly inferred?: T } & (
  | { kind: 'bool' | 'i8' | 'integer' | 'double' | 'binary' | 'string' | 'position' }
  | { kind: 'list'; element: Shape<unknown> }
  | { kind: 'struct'; name: string; members: (Member | undefined)[]; required: string[] }
)

export type Infer<S> = S extends { readonly inferred?: infer T } ? T : never

export const bool: Shape<boolean> = { kind: 'bool', wire: Wire.TRUE }
export const i8: Shape<number> = { kind: 'i8', wire: Wire.I8 }
export const i16: Shape<number> = { kind: 'integer', wire: Wire.I16 }
export const i32: Shape<number> = { kind: 'integer', wire: Wire.I32 }
/** Sizes, offsets and counts: a number holds every one that can be true. */
export const i64: Shape<number> = { kind: 'integer', wire: Wire.I64 }
export const double: Shape<number> = { kind: 'double', wire: Wire.DOUBLE }
export const binary: Shape<Uint8Array> = { kind: 'binary', wire: Wire.BINARY }
export const string: Shape<string> = { kind: 'string', wire: Wire.BINARY }
/** A struct of a list that is passed over. Its position is kept, to read it from when it is wanted. */
export const structPosition: Shape<number> = { kind: 'position', wire: Wire.STRUCT }

export const list = <T>(element: Shape<T>): Shape<T[]> => ({ kind: 'list', wire: Wire.LIST, element })

type Members = Record<string, readonly [id: number, shape: Shape<unknown>]>
type Inferred<M extends Members> = { -readonly [Name in keyof M]: Infer<M[Name][1]> }

export function struct<const Required extends Members, const Optional extends Members = Record<never, never>>(
  name: string,
  required: Required,
  optional?: Optional,
): Shape<Inferred<Required> & Partial<Inferred<Optional>>> {
  const members: (Member | undefined)[] = []
  for (const [name, [id, shape]] of Object.entries<Members[string]>({ ...required, ...optional })) {
    members[id] = { name, shape }
  }
  return { kind: 'struct', wire: Wire.STRUCT, name, members, required: Object.keys(required) }
}

/** `base` with more fields, or with other shapes for some. */
export function extend<T, const More extends Members>(
  base: Shape<T>,
  more: More,
): Shape<Omit<T, keyof More> & Inferred<More>> {
  const { name, members, required } = base as Shape<T> & { kind: 'struct' }
  const added = (struct(name, more) as Shape<unknown> & { kind: 'struct' }).members
  return { kind: 'struct', wire: Wire.STRUCT, name, members: Object.assign([...members], added), required }
}
