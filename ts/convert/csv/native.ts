// The addon's parser, as messages to native/text/csv.cpp.
import { Request } from '../../backend/messages.js'
import { TextKernel, type TextKernels } from '../text-kernels.js'
import { Kind, type Parsed, type Parser, Problem } from './contract.js'

const widthOf = (kind: number): number => (kind === Kind.BOOLEAN ? 1 : kind < Kind.INT64 ? 4 : 8)

export const nativeParser = (kernels: TextKernels): Parser => ({
  ...kernels,
  async parse(text, dialect, readings): Promise<Parsed> {
    const request = new Request().words(TextKernel.READ_CSV).buffer(text)
    request.list(readings, reading => request.words(...reading)).buffer(dialect.delimiter)
    request.words(dialect.skipsSpaces, dialect.quotesEveryCell, dialect.leastCellCount, dialect.keptEmptyRows)
    const reply = await kernels.send(request.list(dialect.nullValues, value => request.buffer(value)))
    const words = (count: number): number[] => Array.from({ length: count }, () => reply.word())
    const [problem, problemCellCount, lineCount, droppedCount, nullRowCount] = words(5)
    const counts = { problem, problemCellCount, lineCount, droppedCount, nullRowCount }
    if (problem !== Problem.NONE) return { ...counts, lines: new Uint32Array(), columns: [] }
    const lines = reply.buffer(Uint32Array) as Uint32Array
    const shared = reply.buffer(Uint8Array) as Uint8Array
    const listed = reply.buffer(Uint32Array) as Uint32Array
    const places = reply.buffer(Uint32Array) as Uint32Array
    let placeCount = 0
    const next = (): number => places[placeCount++]
    const section = (byteLength: number): Uint8Array => new Uint8Array(shared.buffer, next(), byteLength)
    let listedEnd = 0
    const columns = readings.map(([kind]) => {
      const validity = kind >= Kind.TEXT ? section(Math.ceil(lines.length / 8)) : undefined
      const offsets = kind === Kind.TEXT ? new Int32Array(shared.buffer, next(), lines.length + 1) : undefined
      const bytes = validity && section(offsets ? offsets[lines.length] : lines.length * widthOf(kind))
      const values = bytes && { validity, offsets, bytes, presentCount: next() }
      const start = listedEnd
      listedEnd = next()
      return { values, listed: listed.subarray(start, listedEnd) }
    })
    return { ...counts, lines, columns }
  },
})
