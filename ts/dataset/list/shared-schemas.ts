import { type ParsedSchema, parseElements, type SchemaMemo } from '../../format/footer.js'
import type { TraitsByLeaf } from '../../format/schema.js'
import { FileMetaData, type SchemaElement } from '../../format/structs.js'
import type { Member, Shape } from '../../format/thrift/shape.js'

const { members } = FileMetaData as Shape<unknown> & { kind: 'struct' }
const REPEATED = members.filter(member => ['schema', 'keyValues', 'createdBy'].includes(member?.name ?? ''))

/** Lets files that were written alike share one parsed schema, and what else their footers repeat. */
export class SharedSchemas implements SchemaMemo {
  readonly last: SchemaMemo['last'] = new Map(REPEATED.map(member => [member as Member, undefined]))
  readonly #byText = new Map<string, ParsedSchema>()
  /** Traits belong to one schema, so they stand for it too. */
  readonly #byIdentity = new WeakMap<SchemaElement[] | TraitsByLeaf, ParsedSchema>()

  parse(elements: SchemaElement[], depthLimit: number, traits?: TraitsByLeaf): ParsedSchema {
    const same = this.#byIdentity.get(traits ?? elements)
    if (same) return same
    const text = JSON.stringify([elements, ...(traits ?? [])])
    const parsed = this.#byText.get(text) ?? parseElements(elements, depthLimit, traits)
    this.#byText.set(text, parsed)
    this.#byIdentity.set(traits ?? elements, parsed)
    return parsed
  }
}
