// Filters as people type them: `country = 'DE' and total > 200`.
import type { Filter, Schema } from '../../index.js'
import { parseFilter } from '../filter.js'
import { ConditionError } from './error.js'
import type { TextOptions } from './operands.js'
import { exampleFor } from './spell.js'
import { syntaxOf } from './syntax.js'
import { Translator } from './translate.js'

export { conditionFor } from './spell.js'
export { ConditionError, exampleFor }

function parseJson(text: string): Filter {
  try {
    return parseFilter(text, 'In JSON, names and text take double quotes.')
  } catch (error) {
    throw new ConditionError((error as Error).message, { position: 0, length: text.length })
  }
}

/** Text that starts with `{` is a filter in JSON. `options` are those of the read. Fails with a `ConditionError`. */
export function parseCondition(text: string, schema: Schema, options: TextOptions = {}): Filter {
  try {
    return /^\s*\{/.test(text) ? parseJson(text) : new Translator(schema, options).rowsWhere(syntaxOf(text), true)
  } catch (error) {
    if (error instanceof ConditionError) Object.assign(error, { condition: text, example: exampleFor(schema) })
    throw error
  }
}
