/** C0, DEL, C1, the marks that reorder text, and Unicode's own line breaks. */
export const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

/** Spelt as in JSON, so that escaped JSON still parses to the same value. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, control => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export const quoteText = (text: string): string => escapeControls(JSON.stringify(text))
