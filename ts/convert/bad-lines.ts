// The file that takes the lines which a conversion leaves out.
import { realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Destination } from '../index.js'
import { openSink } from '../platform/open-sink.js'
import { ParquetError, placed } from '../support/errors.js'
import type { ReadContext } from './format.js'
import type { ConvertOptions } from './options.js'
import type { OpenSource } from './parquet.js'

const WRITE_BYTES = 2 ** 16
const LINE_FEED = Uint8Array.of(10)

function canonical(place: unknown): Promise<string> | undefined {
  const path = /^file:/.test(String(place)) ? fileURLToPath(String(place)) : place
  return typeof path === 'string' ? realpath(path).catch(() => resolve(path)) : undefined
}

/** Runs `work`, and replaces the file only if that succeeds. */
export async function withBadLines<T>(
  { from, name, paths = [] }: OpenSource,
  destination: Destination,
  options: ConvertOptions,
  work: (setAside: ReadContext['setAside']) => Promise<T>,
): Promise<T> {
  if (from !== 'jsonl' && from !== 'json')
    throw new ParquetError('INVALID_ARGUMENT', `The badLines option is for JSON input, and this is ${from}.`)
  const [own, ...others] = await Promise.all([options.badLines, destination, name, ...paths].map(canonical))
  if (others.includes(own))
    throw new ParquetError('INVALID_ARGUMENT', 'The bad lines need a file of their own, not an input or the output.')
  const sink = await openSink(options.badLines as string, options)
  const parts: Uint8Array[] = []
  let byteCount = 0
  const flush = (): Promise<void> => {
    byteCount = 0
    return sink.write(Buffer.concat(parts.splice(0)))
  }
  // One of many inputs may be read twice.
  const counts = new Map<string | undefined, number>()
  try {
    const result = await work(async (input, ordinal, bytes) => {
      if (ordinal <= (counts.get(input.name) ?? 0)) return
      counts.set(input.name, ordinal)
      parts.push(bytes, LINE_FEED)
      byteCount += bytes.length + 1
      if (byteCount >= WRITE_BYTES) await flush()
    })
    await flush()
    await sink.close()
    return result
  } catch (error) {
    await sink.abort(placed(error, {}))
    throw error
  }
}
