// The streams of one stripe, fetched and decompressed.
import { MAX_OFFSET } from '../../backend/contract.js'
import { limitConcurrency } from '../../support/concurrency.js'
import { ParquetError } from '../../support/errors.js'
import { checkLimit } from '../../support/limits.js'
import { Budget, badMetadata } from './bounds.js'
import type { Message } from './protobuf.js'
import { IntegerRuns } from './runs.js'
import { type OrcFile, parseFooter, type StripeInformation } from './tail.js'

/** The kinds of stream that hold values. The others are indexes. */
export const Stream = { PRESENT: 0, DATA: 1, LENGTH: 2, DICTIONARY_DATA: 3, SECONDARY: 5 } as const

const STREAMS_AT_ONCE = 8

export interface StripeColumn {
  /** Set if the values are in a dictionary. */
  dictionarySize: number | undefined
  /** Empty if the stripe has none, as writers leave out a stream without values. */
  stream(kind: number): Uint8Array
  integers(kind: number, isSigned: boolean): IntegerRuns
}

export interface Stripe {
  writerZone: string | undefined
  column(id: number): StripeColumn
}

interface Range {
  start: number
  end: number
}

/** A column has fewer than eight kinds of stream with values. */
const keyOf = (id: number, kind: number): number => 8 * id + kind

/** The wanted streams, in groups that are near enough to each other for one request. */
function locate(file: OrcFile, stripe: StripeInformation, footer: Message, keys: Set<number>) {
  const { mergeGap, mergeLimit } = file.source.costs
  const requests: (Range & { streams: (Range & { key: number })[] })[] = []
  let end = stripe.byteOffset
  for (const stream of footer.messages(1)) {
    const [start, kind] = [end, stream.number(1) ?? 0]
    end += stream.number(3) ?? 0
    if (end > stripe.footerOffset) throw badMetadata('a stream lies outside its stripe')
    const key = keyOf(stream.number(2) ?? 0, kind)
    if (kind > Stream.SECONDARY || start === end || !keys.delete(key)) continue
    const last = requests.at(-1)
    if (last && start - last.end <= mergeGap && end - last.start <= mergeLimit) {
      last.end = end
      last.streams.push({ start, end, key })
    } else requests.push({ start, end, streams: [{ start, end, key }] })
  }
  return requests
}

function columnOf(id: number, encoding: Message | undefined, streams: Map<number, Uint8Array>): StripeColumn {
  const kind = encoding?.number(1) ?? 0
  if ((!encoding && id >= 0) || kind > 3) throw badMetadata('a column has no known encoding')
  const stream = (streamKind: number): Uint8Array => streams.get(keyOf(id, streamKind)) ?? new Uint8Array()
  return {
    // The kinds are DIRECT, DICTIONARY, DIRECT_V2 and DICTIONARY_V2.
    dictionarySize: kind & 1 ? (encoding?.number(2) ?? 0) : undefined,
    stream,
    integers: (streamKind, isSigned) => new IntegerRuns(stream(streamKind), kind >= 2, isSigned),
  }
}

/** Reads these kinds of stream of these columns, and nothing else. */
export async function loadStripe(
  file: OrcFile,
  stripe: StripeInformation,
  ids: number[],
  kinds: number[],
): Promise<Stripe> {
  const { limits } = file
  checkLimit(limits, 'footerBytes', stripe.footerLength, 'A footer takes')
  const footer = await parseFooter(file, await file.read(stripe.footerOffset, stripe.footerLength))
  const encodings: Message[] = []
  for (const encoding of footer.messages(2)) if (encodings.push(encoding) >= file.types.length) break

  const requests = locate(file, stripe, footer, new Set(ids.flatMap(id => kinds.map(kind => keyOf(id, kind)))))
  const [stored, plain] = [0, 1].map(() => new Budget(limits, 'decodedBytes', 'A stripe'))
  for (const { start, end } of requests) stored.spend(end - start)
  const streams = new Map<number, Uint8Array>()
  const decompress = async (key: number, bytes: Uint8Array): Promise<void> => {
    const own = new Budget(limits, 'pageBytes', 'A stream')
    const spend = (byteLength: number): void => {
      own.spend(byteLength)
      plain.spend(byteLength)
      if (own.spentBytes > MAX_OFFSET)
        throw new ParquetError('LIMIT_EXCEEDED', 'A stream of the ORC file passes 2 GiB.')
    }
    streams.set(key, await file.decompress(bytes, spend))
  }
  const limit = limitConcurrency(STREAMS_AT_ONCE)
  const load = async ({ start, end, streams: parts }: (typeof requests)[number]): Promise<void> => {
    const bytes = await file.read(start, end - start)
    for (const part of parts) await decompress(part.key, bytes.subarray(part.start - start, part.end - start))
  }
  // No read may outlive the source, so a failure waits for the others.
  const outcomes = await Promise.allSettled(requests.map(request => limit(() => load(request))))
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  return { writerZone: footer.text(3), column: id => columnOf(id, id < 0 ? undefined : encodings[id], streams) }
}
