// One reading of the input. The addon scans several blocks at a time, and TypeScript takes those that it declines.
import { throwIfAborted } from '../../support/abort.js'
import { ignore } from '../../support/promises.js'
import type { TextKernels } from '../text-kernels.js'
import { type Block, linesOf } from './blocks.js'
import { type Plan, type Scan, scanBlock } from './kernel.js'
import { BadRow, type JsonObject, parseRow, SPACE } from './parse.js'

export interface ParsedRow {
  line: number
  row: JsonObject
}

export interface BadLine {
  line: number
  bytes: Uint8Array
  fault: BadRow
}

/** What either the addon or TypeScript made of a block. */
export type Content<T> = { scan: Scan; taken: T } | { rows: ParsedRow[] }

export interface PassOptions<T> {
  kernels: TextKernels | undefined
  signal: AbortSignal | undefined
  plan(): Plan
  /** Undefined declines the scan. */
  take(scan: Scan): T | undefined
  /** Given if bad lines are left out. Throws a BadRow for a row that is one. */
  check?(row: JsonObject): void
}

/** Nothing is read ahead of such a block, which bounds the memory. */
const LONG_BLOCK_BYTES = 2 ** 24
const ADVICE = ' To set such lines aside in a file, use the badLines option.'

export const refusal = (fault: BadRow, line: number): Error => fault.at(line, ADVICE)

/** Starts the work on later blocks early. A failure to read one waits its turn, so the first fault is the one reported. */
async function* ahead<T>(
  blocks: AsyncIterable<Block>,
  count: number,
  start: (block: Block) => Promise<T>,
): AsyncGenerator<[Block, T]> {
  const started: Promise<[Block, T]>[] = []
  const add = (work: Promise<[Block, T]>): void => {
    started.push(work)
    work.catch(ignore)
  }
  async function* untilFailure(): AsyncGenerator<Block> {
    try {
      yield* blocks
    } catch (error) {
      add(Promise.reject(error))
    }
  }
  for await (const block of untilFailure()) {
    add(start(block).then(result => [block, result]))
    const allowed = block.bytes.length > LONG_BLOCK_BYTES ? 0 : count
    while (started.length > allowed) yield await (started.shift() as Promise<[Block, T]>)
  }
  for (const work of started) yield await work
}

export class Pass<T> {
  readonly #options: PassOptions<T>
  #linesBefore = 0

  constructor(options: PassOptions<T>) {
    this.#options = options
  }

  async *read(blocks: AsyncIterable<Block>): AsyncGenerator<{ block: Block; content: Content<T>; bad: BadLine[] }> {
    const { kernels, signal } = this.#options
    for await (const [block, scan] of ahead(blocks, kernels ? 2 * kernels.threads : 0, each => this.#scan(each))) {
      throwIfAborted(signal)
      const bad: BadLine[] = []
      const content = await this.#contentOf(block, scan, bad)
      yield { block, content, bad: bad.sort((a, b) => a.line - b.line) }
    }
  }

  async #scan(block: Block): Promise<Scan | undefined> {
    const { kernels, plan } = this.#options
    return kernels && scanBlock(kernels, block, plan())
  }

  async #contentOf(block: Block, first: Scan | undefined, bad: BadLine[]): Promise<Content<T>> {
    let scan = first
    if (scan?.irregularLines && this.#options.check) {
      const lines = linesOf(block)
      const rows = Array.from(scan.irregularLines, index => this.#parse(block, lines[index], index, bad))
      if (!rows.some(Boolean)) scan = await this.#scan(block)
    }
    const taken = scan && !scan.irregularLines ? this.#options.take(scan) : undefined
    if (scan && taken !== undefined) {
      this.#linesBefore += scan.lineCount
      return { scan, taken }
    }
    const lines = linesOf(block)
    const rows = lines.flatMap((bytes, index) => this.#parse(block, bytes, index, bad) ?? [])
    this.#linesBefore += lines.length
    return { rows }
  }

  /** A bad line is made blank, so that the block can be read again without it. */
  #parse({ origins }: Block, bytes: Buffer, index: number, bad: BadLine[]): ParsedRow | undefined {
    const { check } = this.#options
    const line = origins?.[index] ?? this.#linesBefore + index + 1
    try {
      const row = parseRow(bytes)
      if (row) check?.(row)
      return row && { line, row }
    } catch (fault) {
      if (!(fault instanceof BadRow)) throw fault
      if (!check) throw refusal(fault, line)
      bad.push({ line, bytes: Buffer.from(bytes), fault })
      bytes.fill(SPACE)
      return undefined
    }
  }
}
