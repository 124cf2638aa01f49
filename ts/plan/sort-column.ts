import { arrayOf, checkOptions, flag, isPlainObject, type Rule, text } from '../support/validate.js'

export interface SortColumn {
  column: string
  descending?: boolean
  nullsFirst?: boolean
}

/** For `sortBy` and `orderBy`. */
export const sortRule: Rule = arrayOf((key, name) =>
  text(
    isPlainObject(key)
      ? checkOptions<SortColumn>(key, { column: text, descending: flag, nullsFirst: flag }, name).column
      : key,
    name,
  ),
)
