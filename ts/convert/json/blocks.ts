// Cuts the input into blocks of whole lines of UTF-8, with one row on each line.
import type { Backend } from '../../backend/backend.js'
import { ParquetError } from '../../support/errors.js'
import { MAX_ROW_BYTES } from './limits.js'
import { LINE_FEED, RETURN } from './parse.js'
import { Unfolder } from './unfold.js'

export interface Block {
  /** They end with a line feed. */
  bytes: Buffer
  /** Where the input has rows that span lines: the line on which each row started. */
  origins: number[] | undefined
}

type Allocator = Pick<Backend, 'allocate' | 'release'>
type Chunks = AsyncIterable<Uint8Array>

const BLOCK_BYTES = 2 ** 21
const PIECE_BYTES = 2 ** 19
const HEAD_BYTES = 2 ** 16

/** The first bytes, a character for each, and all the chunks still. */
async function peek(chunks: Chunks): Promise<[string, Chunks]> {
  const rest = chunks[Symbol.asyncIterator]()
  const first: Uint8Array[] = []
  let length = 0
  while (length < HEAD_BYTES) {
    const { value, done } = await rest.next()
    if (done) break
    first.push(Buffer.from(value))
    length += value.length
  }
  async function* all(): Chunks {
    yield* first.splice(0)
    yield* { [Symbol.asyncIterator]: () => rest }
  }
  return [Buffer.concat(first, Math.min(length, HEAD_BYTES)).toString('latin1'), all()]
}

async function* asUtf8(chunks: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true })
  const decode = (chunk?: Uint8Array): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: !!chunk }))
    } catch (cause) {
      throw new ParquetError('INVALID_VALUE', `The JSON is not valid ${decoder.encoding}.`, { cause })
    }
  }
  for await (const chunk of chunks) yield decode(chunk)
  yield decode()
}

async function* inPieces(chunks: Chunks): Chunks {
  for await (const chunk of chunks)
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES)
}

class Cutter {
  readonly #allocator: Allocator | undefined
  #memory: Buffer = Buffer.alloc(0)
  #length = 0
  #lineStart = 0

  constructor(allocator: Allocator | undefined) {
    this.#allocator = allocator
  }

  /** Gives all the whole lines, once they fill a block. */
  add(piece: Uint8Array): Buffer | undefined {
    const start = this.#length
    this.#length += piece.length
    if (this.#length >= this.#memory.length) {
      const small = this.#moveToNewMemory(0, start)
      this.#allocator?.release(small)
    }
    this.#memory.set(piece, start)
    // A return at the very end may be half of a CRLF.
    const added = this.#memory.subarray(start, this.#length)
    const end = added.lastIndexOf(LINE_FEED) + 1 || added.subarray(0, -1).lastIndexOf(RETURN) + 1
    if (end > 0) this.#lineStart = start + end
    if (this.#length - this.#lineStart > MAX_ROW_BYTES)
      throw new ParquetError('LIMIT_EXCEEDED', `The JSON has a row of more than ${MAX_ROW_BYTES} bytes. Divide it.`)
    if (this.#lineStart < BLOCK_BYTES) return undefined
    const full = this.#moveToNewMemory(this.#lineStart, this.#length)
    const lines = withLineFeed(full, this.#lineStart)
    this.#length -= this.#lineStart
    this.#lineStart = 0
    return lines
  }

  finish(): Buffer | undefined {
    return this.#length > 0 ? withLineFeed(this.#memory, this.#length) : undefined
  }

  /** Returns the old memory. */
  #moveToNewMemory(start: number, end: number): Buffer {
    const old = this.#memory
    // Each of many small files should not take the memory of a full block.
    const usualSize = this.#length < PIECE_BYTES ? 2 * this.#length + 1 : BLOCK_BYTES + 2 * PIECE_BYTES
    const size = Math.max(usualSize, 2 * (end - start))
    const { buffer } = this.#allocator?.allocate(size) ?? new Uint8Array(size)
    this.#memory = Buffer.from(buffer, 0, size)
    this.#memory.set(old.subarray(start, end))
    return old
  }
}

/** A return that is the last byte becomes CRLF, which is still one line end. */
function withLineFeed(memory: Buffer, length: number): Buffer {
  if (memory[length - 1] === LINE_FEED) return memory.subarray(0, length)
  memory[length] = LINE_FEED
  return memory.subarray(0, length + 1)
}

/** Keeps no part of `input`, which may be lent. The blocks are the memory of `allocator`. */
export async function* blocksOf(
  input: Chunks,
  given: string | undefined,
  allocator?: Allocator,
): AsyncGenerator<Block> {
  let [head, chunks] = await peek(input)
  const encoding = head.startsWith('\xff\xfe') ? 'utf-16le' : head.startsWith('\xfe\xff') ? 'utf-16be' : given
  if (encoding && new TextDecoder(encoding).encoding !== 'utf-8') [head, chunks] = await peek(asUtf8(chunks, encoding))
  const [, opening] = /^(?:\xef\xbb\xbf)?[ \t\r\n]*(\[|\{[ \t]*[\r\n])/.exec(head) ?? []
  const unfolder = opening ? new Unfolder(opening === '[') : undefined
  const cutter = new Cutter(allocator)
  for await (const piece of unfolder?.unfold(inPieces(chunks)) ?? inPieces(chunks)) {
    const bytes = cutter.add(piece)
    if (bytes) yield { bytes, origins: unfolder?.origins.splice(0) }
  }
  const bytes = cutter.finish()
  if (bytes) yield { bytes, origins: unfolder?.origins }
}

/** The lines of a block, without their ends. */
export function linesOf({ bytes }: Block): Buffer[] {
  const lines: Buffer[] = []
  let [lineFeed, carriageReturn] = [-1, bytes.indexOf(RETURN)]
  for (let start = 0; start < bytes.length; ) {
    if (lineFeed < start) lineFeed = bytes.indexOf(LINE_FEED, start)
    if (carriageReturn >= 0 && carriageReturn < start) carriageReturn = bytes.indexOf(RETURN, start)
    const end = carriageReturn >= 0 ? Math.min(carriageReturn, lineFeed) : lineFeed
    lines.push(bytes.subarray(start, end))
    start = end + 1 === lineFeed && end === carriageReturn ? end + 2 : end + 1
  }
  return lines
}
