import { escapeControls } from '../../display/text.js'

export const clip = (text: string, maxLength: number): string =>
  text.length > maxLength ? `${text.slice(0, maxLength).replace(/\p{Surrogate}$/u, '')}…` : text

/** Line ends and tabs stay as they are. Other control characters are spelt out, so that they are seen and not obeyed. */
export const withLines = (text: string): string => text.replace(/[^\t\r\n]+|\r(?!\n)/g, escapeControls)

/** Works on the text of the JSON, since parsing it would round long numbers. */
export function indentJson(json: string): string {
  let depth = 0
  const lineEnd = (): string => `\n${'  '.repeat(depth)}`
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|\[]|{}|[[\]{},:]/g, token => {
    if (token === '[' || token === '{') depth++
    if (token === ']' || token === '}') {
      depth--
      return lineEnd() + token
    }
    if (token === ':') return ': '
    return token === '[' || token === '{' || token === ',' ? token + lineEnd() : token
  })
}
