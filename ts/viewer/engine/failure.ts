/** An error as the page shows it. It has no source, which may be a local address that means nothing to the reader. */
export interface Failure {
  message: string
  code?: string
  /** Of a fault in the text of a filter. */
  position?: number
  length?: number
}

const CHANGED = 'The data has changed or was replaced since it was opened. Open it again to see it as it is now.'

export function failureOf(error: unknown): Failure {
  const { reason, message = String(error), code, column, position, length } = Object(error)
  if (code === 'SOURCE_CHANGED') return { message: CHANGED, code }
  const place = reason !== undefined && column !== undefined ? ` (column ${column})` : ''
  return { message: (reason ?? message) + place, code, position, length }
}

export const errorOf = (failure: Failure): Error => Object.assign(new Error(failure.message), failure)

export const messageOf = (error: unknown): string => failureOf(error).message
