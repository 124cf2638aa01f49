import { escapeControls } from '../../display/text.js'

/** The library's advice names its options; here the user has flags. */
const ADVICE: [string | RegExp, string][] = [
  ["string: 'bytes', or use the column's chunks", '--string bytes'],
  ["string: 'bytes'", '--string bytes'],
  ["binary: 'string'", '--binary string'],
  [/the (from|to|delimiter|encoding|schema|raw) option/g, '--$1'],
  ['the skipRows option', '--skip-rows'],
  ['the decimalMark option', '--decimal-mark'],
  ['the dateFormat option', '--date-format'],
  ['the keepEmptyRows option to false', '--drop-empty-rows'],
  ['the keepEmptyRows option', '--keep-empty-rows'],
  ['the nullValues option', '--null'],
  ['header: false', '--no-header'],
  ['the columns option', '--columns'],
  ['by its position.', "by its position, as in --columns '#0'."],
  ['Read fewer columns, or use batches().', 'Read fewer columns with --columns.'],
  ['or pass its bytes', 'or pipe it in and name the file -'],
  [/Raise (limits\.\w+) if you trust the file/, 'If you trust the file, read it with the library and raise $1'],
]

/** One line that is safe to print. */
export function describeFailure(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error)
  return escapeControls(ADVICE.reduce((text, [option, flag]) => text.replace(option, flag), message))
}
