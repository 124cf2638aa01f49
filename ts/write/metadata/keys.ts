// The key-value metadata of a footer.
import type { Field } from '../../format/fields.js'
import type { Footer } from '../../format/footer.js'
import { textOrBytes } from '../../table/stored-value.js'

export type Metadata = Record<string, string | Uint8Array | null>

export const metadataOf = ({ raw }: Footer): Metadata =>
  Object.fromEntries((raw.keyValues ?? []).map(({ key, value }) => [key, value ? textOrBytes(value) : null]))

/** The columns of a new file, beside those that were read. */
export interface NewColumns {
  fields: Field[]
  /** Whether the column holds what the source's column of that name did, in the same type. */
  isUnchanged(name: unknown): boolean
  /** Whether it has every column of the source unchanged, in their order, and no other. */
  areAllUnchanged: boolean
}

/** Undefined if the value is absent or is not JSON, or if `read` throws because it has another shape than expected. */
export function fromJson<Json, Result>(
  value: Metadata[string] | undefined,
  read: (json: Json) => Result,
  parse: (text: string) => unknown = JSON.parse,
): Result | undefined {
  try {
    return typeof value === 'string' ? read(parse(value) as Json) : undefined
  } catch {
    return undefined
  }
}
