// Values as text, with nothing rounded or dropped.
import type { Field } from '../index.js'
import { scalarText, toJson } from '../table/json.js'
import { showText } from './text.js'

export { toJson }

/** A string is returned as it is, control characters included. */
export const toText = (value: unknown, field?: Field): string => scalarText(value, field) ?? toJson(value, field)

export const showValue = (value: unknown, field?: Field): string =>
  typeof value === 'string' ? showText(value) : toText(value, field)
