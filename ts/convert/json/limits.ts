// The bounds that keep time and memory in step with the input, and the output within the default limits of a read.
// docs/convert-formats.md states them, and native/text repeats those that it has to check.

export const MAX_ROW_BYTES = 2 ** 28
/** The default of `limits.listLength`. */
export const MAX_ROW_VALUES = 2 ** 24
/** What an array or an object counts as, since it takes that much more memory. */
export const GROUP_VALUES = 4
export const MAX_NESTING = 1000

/** An object with more keys than this uses them as data, and a column for each would grow with the file. */
export const MAX_STRUCT_FIELDS = 1000
/** At all levels together. */
export const MAX_FIELDS = 10_000
/** A footer repeats a column's path for each row group, so a field counts once more for so many characters of it. */
export const PATH_LENGTH_PER_FIELD = 100
/** So many may arise in a block before the fields are brought back to `MAX_FIELDS`. */
export const MAX_NEW_FIELDS = 2 ** 15

/** A key that a row lacks takes a cell of the table, and no byte of the input. */
export const maxCells = (inputBytes: number): number => 2 ** 24 + 16 * inputBytes
