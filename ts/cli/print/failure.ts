import { escapeControls } from '../../display/text.js'
import { ConditionError } from '../../display/where/error.js'
import { displayWidth } from './terminal.js'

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
  ['the decryption option', '--keys FILE'],
  ['Set decryption.allowPlaintext', 'Put "allowPlaintext": true in the file of --keys'],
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

/** How much of a condition is shown on each side of a fault. */
const CONTEXT_LENGTH = 40

/** `convert` gives it as the cause of its own error. */
export const conditionErrorIn = (error: unknown): ConditionError | undefined =>
  [error, Object(error).cause].find(each => each instanceof ConditionError)

function placeLines({ condition, position, length, example }: ConditionError): string[] {
  const shown = (start: number, end: number): string =>
    escapeControls(condition.slice(Math.max(start, 0), end).replace(/\s/g, ' ').toWellFormed())
  const end = position + Math.min(length, CONTEXT_LENGTH)
  const before = (position > CONTEXT_LENGTH ? '…' : '') + shown(position - CONTEXT_LENGTH, position)
  const after = shown(end, end + CONTEXT_LENGTH) + (end + CONTEXT_LENGTH < condition.length ? '…' : '')
  return [
    `  ${before}${shown(position, end)}${after}`,
    `  ${' '.repeat(displayWidth(before))}${'^'.repeat(displayWidth(shown(position, end)) || 1)}`,
    ...(example ? [`For example: ${inShellQuotes(example)}`] : []),
  ]
}

/** The example holds names from the file, and may be pasted into a shell. */
const inShellQuotes = (text: string): string =>
  /["$`\\!]/.test(text) ? `'${text.replaceAll("'", `'\\''`)}'` : `"${text}"`

export function failureLines(error: unknown): string[] {
  const wrong = conditionErrorIn(error)
  return wrong ? [escapeControls(wrong.message), ...placeLines(wrong)] : [describeFailure(error)]
}
