import {
  BACKSLASH,
  BadRow,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  isBlank,
  LINE_FEED,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  RETURN,
  SPACE,
  TAB,
} from './parse.js'

const IS_SPECIAL = new Uint8Array(256)
for (const byte of Buffer.from('"\\[]{}\r\n')) IS_SPECIAL[byte] = 1

/** Within a row, passes the bytes and the whole strings that change no state. */
function skipPlain(bytes: Uint8Array, start: number): number {
  let opening = -1
  for (let at = start; at < bytes.length; at++) {
    if (IS_SPECIAL[bytes[at]] === 0) continue
    if (bytes[at] !== 0x22) return opening < 0 ? at : opening
    opening = opening < 0 ? at : -1
  }
  return opening < 0 ? bytes.length : opening
}

/**
 * Puts each item of an array, or each of a series of indented objects, on a line of its own, by changing bytes where
 * they stand. It finds only where rows start and end: the parser judges what is between.
 */
export class Unfolder {
  readonly origins: number[] = []
  readonly #isArray: boolean
  #line = 1
  /** 0 between rows. */
  #rowLine = 0
  /** Within the row. */
  #depth = 0
  #place: 'before' | 'first' | 'later' | 'after'
  #inString = false
  #isEscaped = false
  #previous = 0

  constructor(isArray: boolean) {
    this.#isArray = isArray
    this.#place = isArray ? 'before' : 'first'
  }

  async *unfold(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) yield this.#changeAll(new Uint8Array(chunk))
    if (this.#isArray && this.#place !== 'after')
      throw new BadRow('ends before its array does.', 'TRUNCATED').at(this.#rowLine || this.#line)
    if (this.#rowLine) this.#endRow()
  }

  #changeAll(bytes: Uint8Array): Uint8Array {
    for (let at = 0; at < bytes.length; ) {
      bytes[at] = this.#change(bytes[at])
      at++
      if (this.#depth > 0 && !this.#inString && this.#previous !== RETURN) at = skipPlain(bytes, at)
    }
    return bytes
  }

  #change(byte: number): number {
    const isLineEnd = byte === LINE_FEED || byte === RETURN
    if (isLineEnd && (byte === RETURN || this.#previous !== RETURN)) this.#line++
    this.#previous = byte
    if (this.#inString) {
      this.#inString = this.#isEscaped || byte !== QUOTE
      this.#isEscaped = !this.#isEscaped && byte === BACKSLASH
      // A string may hold neither, so the parser still refuses it.
      return isLineEnd ? TAB : byte
    }
    if (isBlank(byte)) return isLineEnd && !this.#isArray && this.#rowLine && !this.#depth ? this.#endRow() : SPACE
    if (this.#depth === 0) {
      if (this.#isArray && this.#isOfArray(byte)) return this.#rowLine ? this.#endRow() : SPACE
      this.#rowLine ||= this.#line
    }
    if (byte === QUOTE) this.#inString = true
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#depth++
    else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && this.#depth > 0) this.#depth--
    return byte
  }

  #isOfArray(byte: number): boolean {
    if (this.#place === 'after') throw new BadRow('goes on after its array has ended.').at(this.#line)
    if (this.#place === 'before') {
      if (byte === OPEN_LIST) this.#place = 'first'
      return true
    }
    if (byte !== COMMA && byte !== CLOSE_LIST) return false
    if (!this.#rowLine && (byte === COMMA || this.#place === 'later'))
      throw new BadRow('has a comma too many.').at(this.#line)
    this.#place = byte === COMMA ? 'later' : 'after'
    return true
  }

  #endRow(): number {
    this.origins.push(this.#rowLine)
    this.#rowLine = 0
    return LINE_FEED
  }
}
