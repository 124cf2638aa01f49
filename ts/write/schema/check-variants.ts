import { childrenOf, type Field, groupAnnotationOf } from '../../format/fields.js'
import { ParquetError } from '../../support/errors.js'
import { writingFault } from '../../table/variant/shredded-types.js'

/** Refuses a Variant, at any depth, whose stored columns a reader would refuse. */
export function checkVariants(fields: Field[], parents: string[] = []): void {
  for (const field of fields) {
    const path = [...parents, field.name]
    const fault = groupAnnotationOf(field) === 'variant' && writingFault(field)
    if (fault) {
      const reason = `The schema cannot be written: the format does not allow a variant in which ${fault}.`
      throw new ParquetError('INVALID_ARGUMENT', reason, { column: path.join('.') })
    }
    checkVariants(childrenOf(field), path)
  }
}
