// The blocks of log files, and which of them count. All numbers are big-endian.
import { Decoder } from '../../../avro/decoder.js'
import type { Requester } from '../../../io/source.js'
import { areEqual, viewOf } from '../../../support/bytes.js'
import { damaged } from '../../../support/damage.js'
import { ParquetError } from '../../../support/errors.js'
import type { TableStorage } from '../storage/storage.js'
import { unsupported } from './properties.js'
import type { DataFile } from './slices.js'

const MAGIC = new TextEncoder().encode('#HUDI#')
const LENGTH_BYTES = 8
const FORMAT_VERSION = 1
const KINDS = ['command', 'delete', 'corrupt', 'avro', 'HFile', 'parquet', 'CDC']
const Header = { TIME: 0, TARGET_TIME: 1, SCHEMA: 2, COMMAND: 3, COMPACTED_TIMES: 4, IS_PARTIAL: 7, LAST_KNOWN: 8 }
const ROLLBACK_COMMAND = '0'

export interface Block {
  /** Of its file. */
  path: string
  kind: string
  /** Of the commit that wrote it. */
  time: string
  /** Of its records, as Avro's JSON. */
  schema: string
  /** Whether its records leave the fields that they lack as they were. */
  isPartial: boolean
  header: Map<number, string>
  content: Uint8Array
}

export const takeInt = (input: Decoder): number => viewOf(input.fixed(4)).getInt32(0)
const lengthAt = (bytes: Uint8Array, at: number): number => Number(viewOf(bytes).getBigUint64(at))

/** Undefined unless a whole block starts there. One ends with its own length, which a killed writer does not get to. */
function endOfBlock(bytes: Uint8Array, start: number): number | undefined {
  const body = start + MAGIC.length + LENGTH_BYTES
  if (body > bytes.length || !areEqual(bytes.subarray(start, start + MAGIC.length), MAGIC)) return undefined
  const end = body + lengthAt(bytes, start + MAGIC.length)
  const isWhole = end >= body + LENGTH_BYTES && end <= bytes.length
  return isWhole && lengthAt(bytes, end - LENGTH_BYTES) === end - start - LENGTH_BYTES ? end : undefined
}

function parseBlock(bytes: Uint8Array, path: string): Block {
  const input = new Decoder(bytes, MAGIC.length + LENGTH_BYTES)
  const version = takeInt(input)
  if (version !== FORMAT_VERSION) throw unsupported(`a log file of format version ${version}`)
  const kindNumber = takeInt(input)
  const header = new Map<number, string>()
  for (let left = takeInt(input); left > 0; left--) {
    const key = takeInt(input)
    if (key < 0 || key > Header.LAST_KNOWN) throw unsupported(`a log block with a header of the kind ${key}`)
    header.set(key, new TextDecoder().decode(input.fixed(takeInt(input))))
  }
  const time = header.get(Header.TIME)
  if (!time) throw new Error('a block names no commit')
  return {
    path,
    kind: KINDS[kindNumber] ?? String(kindNumber),
    time,
    schema: header.get(Header.SCHEMA) ?? '',
    isPartial: header.get(Header.IS_PARTIAL) === 'true',
    header,
    content: input.fixed(lengthAt(input.fixed(LENGTH_BYTES), 0)),
  }
}

/** What failed writes left between the blocks is passed over, but a commit's own bytes must be whole. */
function blocksIn(bytes: Uint8Array, { path, committedBytes }: DataFile): Block[] {
  const blocks: Block[] = []
  let wholeBytes = 0
  for (let start = 0; start >= 0 && start < bytes.length; ) {
    const end = endOfBlock(bytes, start)
    if (end) blocks.push(parseBlock(bytes.subarray(start, end), path))
    wholeBytes += end ? end - start : 0
    start = end ?? bytes.indexOf(MAGIC[0], start + 1)
  }
  if (wholeBytes >= committedBytes) return blocks
  const reason = `A commit wrote ${committedBytes} bytes to this log file, but its whole blocks have ${wholeBytes}.`
  throw new ParquetError('TRUNCATED', reason)
}

/** The data and delete blocks of the commits that `includes` accepts, in order. */
export async function readBlocks(
  storage: TableStorage,
  logs: DataFile[],
  includes: (time: string) => boolean,
  requester: Requester,
): Promise<Block[]> {
  const blocks: Block[] = []
  /** By instant: how many blocks there were at its last rollback. */
  const rollbacks = new Map<string | undefined, number>()
  for (const log of logs) {
    const bytes = await storage.read(log.path, requester)
    try {
      for (const block of blocksIn(bytes, log)) {
        const { kind, header } = block
        if (kind === 'command') {
          const command = header.get(Header.COMMAND)
          if (command !== ROLLBACK_COMMAND) throw unsupported(`a command block of the kind ${Number(command)}`)
          rollbacks.set(header.get(Header.TARGET_TIME), blocks.length)
        } else if (includes(block.time)) {
          if (!/^(avro|parquet|delete)$/.test(kind)) throw unsupported(`a log block of the kind ${kind}`)
          blocks.push(block)
        }
      }
    } catch (error) {
      throw damaged('Hudi log', error, { source: storage.nameOf(log.path) })
    }
  }
  const standing = blocks.filter(({ time }, index) => index >= (rollbacks.get(time) ?? 0))
  // Log compaction repeats blocks that stay in the slice, but may put the copy behind later changes.
  const times = new Set(standing.map(block => block.time))
  const isCopy = ({ header }: Block): boolean =>
    !!header
      .get(Header.COMPACTED_TIMES)
      ?.split(',')
      .every(time => times.has(time))
  return standing.filter(block => !isCopy(block))
}
