// The end of an ORC file: the postscript, and the footer with its stripes and types. Numbers are those of orc_proto.proto.
import type { Backend } from '../../backend/backend.js'
import { type ByteSource, TAIL_BYTES } from '../../io/source.js'
import { emptyStats } from '../../read/file/stats.js'
import { throwIfAborted } from '../../support/abort.js'
import { ParquetError } from '../../support/errors.js'
import { checkLimit, type Limits, overLimit } from '../../support/limits.js'
import { Budget, badMetadata } from './bounds.js'
import { type Decompressor, decompressorFor } from './compression.js'
import { Message } from './protobuf.js'

export interface StripeInformation {
  byteOffset: number
  footerOffset: number
  footerLength: number
  rowCount: number
}

export interface OrcFile {
  source: ByteSource
  limits: Limits
  read(byteOffset: number, byteLength: number): Promise<Uint8Array>
  decompress: Decompressor
  stripes: StripeInformation[]
  /** In the order of their column ids. */
  types: Message[]
  isFromJava: boolean
  /** Whether days before October 1582 are counted in the Julian calendar. */
  isJulian: boolean
  /** The draft of ORC 2 stores decimals of up to 18 digits as plain integers. */
  hasDecimal64: boolean
}

const MAGIC = 'ORC'
const DEFAULT_BLOCK_BYTES = 2 ** 18
/** Twice what the header of a chunk can state. A chunk is inflated before it is counted against the limits. */
const MAX_BLOCK_BYTES = 2 ** 24
const JULIAN_GREGORIAN = 1

const unsupported = (reason: string): ParquetError => new ParquetError('UNSUPPORTED', reason)

/** Undefined if the file does not end in one. */
function postscriptOf(tail: Uint8Array): Message | undefined {
  const start = tail.length - 1 - tail[tail.length - 1]
  const postscript = new Message(tail.subarray(start, -1))
  try {
    // Hive 0.11 left the magic out.
    const [major = 0, minor = 11] = postscript.numbers(4)
    const magic = postscript.text(8000) ?? (major === 0 && minor === 11 && MAGIC)
    return start >= 0 && postscript.number(1) && magic === MAGIC ? postscript : undefined
  } catch {
    return undefined
  }
}

function listOf(messages: Iterable<Message>, limits: Limits): Message[] {
  const list: Message[] = []
  for (const message of messages) {
    if (list.push(message) > limits.footerEntries)
      throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, 'footerEntries', 'The footer has many entries'))
  }
  return list
}

/** Stripes may not overlap, so that the work follows the size of the file. */
function stripesOf(footer: Message, footerOffset: number, limits: Limits): StripeInformation[] {
  let [end, rowsSoFar] = [0, 0]
  const stripes = listOf(footer.messages(3), limits).map(stripe => {
    const [byteOffset, indexLength, dataLength, footerLength, rowCount] = [1, 2, 3, 4, 5].map(
      id => stripe.number(id) ?? 0,
    )
    if (byteOffset < end) throw badMetadata('its stripes overlap')
    end = byteOffset + indexLength + dataLength + footerLength
    rowsSoFar += rowCount
    return { byteOffset, footerOffset: end - footerLength, footerLength, rowCount }
  })
  if (end > footerOffset) throw badMetadata('a stripe lies outside it')
  if (rowsSoFar !== (footer.number(6) ?? rowsSoFar)) throw badMetadata('its rows are not those of its stripes')
  return stripes
}

export async function parseFooter(
  { decompress, limits }: Pick<OrcFile, 'decompress' | 'limits'>,
  stored: Uint8Array,
): Promise<Message> {
  const budget = new Budget(limits, 'footerBytes', 'A footer')
  return new Message(await decompress(stored, byteLength => budget.spend(byteLength)))
}

export async function openOrc(
  source: ByteSource,
  limits: Limits,
  backend: Backend,
  signal?: AbortSignal,
): Promise<OrcFile> {
  const read = async (byteOffset: number, byteLength: number): Promise<Uint8Array> => {
    throwIfAborted(signal)
    const bytes = new Uint8Array(byteLength)
    if (byteLength > 0) await source.read(byteOffset, bytes, { signal, traffic: emptyStats() })
    return bytes
  }
  const tailOffset = Math.max(source.byteLength - TAIL_BYTES, 0)
  const tail = await read(tailOffset, source.byteLength - tailOffset)
  const postscript = postscriptOf(tail)
  if (!postscript) {
    if (String.fromCharCode(...(await read(0, Math.min(MAGIC.length, tail.length)))) === MAGIC)
      throw new ParquetError('TRUNCATED', 'The ORC file has no footer. It was cut short, or is still being written.')
    throw new ParquetError('INVALID_VALUE', tail.length === 0 ? 'The file is empty.' : 'This is not an ORC file.')
  }
  const [major = 0, minor = 11] = postscript.numbers(4)
  if (major > 1) throw unsupported(`Version ${major}.${minor} of ORC is not supported.`)
  const blockBytes = Math.min(postscript.number(3) || DEFAULT_BLOCK_BYTES, MAX_BLOCK_BYTES)
  const decompress = decompressorFor(postscript.number(2) ?? 0, blockBytes, backend)

  const footerLength = postscript.number(1) as number
  const footerOffset = source.byteLength - 1 - tail[tail.length - 1] - footerLength
  if (footerOffset < 0) throw badMetadata('its footer is longer than the file')
  checkLimit(limits, 'footerBytes', footerLength, 'The footer takes')
  const stored =
    footerOffset < tailOffset ? await read(footerOffset, footerLength) : tail.subarray(footerOffset - tailOffset)
  const footer = await parseFooter({ decompress, limits }, stored.subarray(0, footerLength))
  const [encryption] = footer.messages(10)
  if (encryption) throw unsupported('The ORC file uses column encryption, which is not supported.')
  const isFromJava = !footer.number(9)
  const calendar = footer.number(11)
  return {
    source,
    limits,
    read,
    decompress,
    stripes: stripesOf(footer, footerOffset, limits),
    types: listOf(footer.messages(4), limits),
    isFromJava,
    isJulian: calendar ? calendar === JULIAN_GREGORIAN : isFromJava,
    hasDecimal64: major === 1,
  }
}
