/** A condition that cannot be used. `position` and `length` count the UTF-16 units of its text. */
export class ConditionError extends SyntaxError {
  override readonly name = 'ConditionError'
  readonly position: number
  readonly length: number
  /** The whole text. */
  condition = ''
  /** A condition on the schema's own columns. The message does not repeat it. */
  example: string | undefined

  constructor(reason: string, { position, length }: Span) {
    super(reason)
    this.position = position
    this.length = length
  }
}

export interface Span {
  position: number
  length: number
}

export const spanOf = (first: Span, last: Span): Span => ({
  position: first.position,
  length: last.position + last.length - first.position,
})
