// Jobs that each lean on one kernel. Values come as one page many times over, in the runs that real writers make.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PYTHON } from '../scripts/python.mjs'
import { ByteWriter, bitWidth, concat, lengthPrefixed } from '../test/support/byte-writer.js'
import { randomColumn, shred, toValues } from '../test/support/columns.js'
import { encodeDelta, encodePlain, encodeValues } from '../test/support/encodings.js'
import { jobOf, withCrc } from '../test/support/pages.js'
import { Random, times } from '../test/support/random.js'
import { type DecodeJob, PageFlag } from '../ts/backend/contract.js'
import { Codec, Encoding, PhysicalType } from '../ts/format/enums.js'

const PAGE_ROWS = 20_000
const PAGE_COUNT = 50
const PACKED_RUN = 504
const PYARROW_COMPRESS = `import sys, pyarrow
sys.stdout.buffer.write(pyarrow.compress(sys.stdin.buffer.read(), sys.argv[1], asbytes=True))`

export interface KernelJob {
  job: DecodeJob
  /** How much work the job is, in `unit`s. */
  amount: number
  unit: 'values' | 'levels' | 'bytes'
}

const random = new Random(1)

function repeated(
  page: { levelCount: number; body: Uint8Array; [field: string]: unknown },
  fields: object,
  unit: KernelJob['unit'],
): KernelJob {
  const job = jobOf(
    random,
    times(PAGE_COUNT, () => page),
    fields,
  ) as DecodeJob
  return { job, amount: page.levelCount * PAGE_COUNT, unit }
}

function packedRuns(values: number[], width: number): Uint8Array {
  const writer = new ByteWriter()
  for (let start = 0; start < values.length; start += PACKED_RUN) {
    writer.varint((PACKED_RUN / 8) * 2 + 1)
    for (let i = start; i < start + PACKED_RUN; i++) writer.bits(values[i] ?? 0, width)
  }
  return writer.finish()
}

function indexed(type: string, width: number, runs: Uint8Array): KernelJob {
  const column = randomColumn(random, { type, rowCount: 0, entryCount: 2 ** width })
  const page = { encoding: Encoding.RLE_DICTIONARY, levelCount: PAGE_ROWS, body: concat([[width], runs]) }
  return repeated(page, { physicalType: column.physicalType, dictionary: toValues(column, column.entries) }, 'values')
}

const packedIndices = (type: string, width: number): KernelJob =>
  indexed(
    type,
    width,
    packedRuns(
      times(PAGE_ROWS, () => random.bits(width)),
      width,
    ),
  )

function repeatedIndices(runLength: number): KernelJob {
  const writer = new ByteWriter()
  for (let row = 0; row < PAGE_ROWS; row += runLength) writer.varint(runLength * 2).byte(random.bits(8))
  return indexed('BYTE_ARRAY', 8, writer.finish())
}

function deltas(width: number): KernelJob {
  let value = 0n
  const values = times(PAGE_ROWS, () => (value += random.bigBits(width)))
  const page = { encoding: Encoding.DELTA_BINARY_PACKED, levelCount: PAGE_ROWS, body: encodeDelta(random, values, 64) }
  return repeated(page, { physicalType: PhysicalType.INT64 }, 'values')
}

function encoded(type: string, encoding: number, utf8 = false): KernelJob {
  const { rows, physicalType } = randomColumn(random, { type, rowCount: PAGE_ROWS, utf8 })
  const body = encodeValues(random, rows, physicalType, encoding)
  return repeated({ encoding, levelCount: PAGE_ROWS, body }, { physicalType, utf8 }, 'values')
}

function levels(shape: object): KernelJob {
  const column = randomColumn(random, { type: 'INT32', rowCount: PAGE_ROWS, nullShare: 0.1, ...shape })
  const shredded: { repetition: number; definition: number; value?: Uint8Array }[] = shred(column)
  const sections = (['repetition', 'definition'] as const).map(kind => {
    const numbers = shredded.map(level => level[kind])
    const width = bitWidth(numbers.reduce((a, b) => Math.max(a, b)))
    return width > 0 ? lengthPrefixed(packedRuns(numbers, width)) : []
  })
  const values = encodePlain(
    shredded.flatMap(level => level.value ?? []),
    column.physicalType,
  )
  const page = { levelCount: shredded.length, body: concat([...sections, values]) }
  return repeated(page, { nesting: column.nesting, rowCount: PAGE_ROWS * PAGE_COUNT }, 'levels')
}

/** The start of the uncompressed orders table, about a row group, read as values of 1 KiB. */
function realBytes(dataFolder: string, store: (bytes: Uint8Array) => { body: Uint8Array }, codec = 0): KernelJob {
  const bytes = readFileSync(join(dataFolder, 'orders.plain.parquet')).subarray(0, 2 << 20)
  const page = { levelCount: bytes.length / 1024, uncompressedSize: bytes.length, ...store(bytes) }
  const fields = { codec, physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength: 1024 }
  return { job: jobOf(random, [page, page], fields) as DecodeJob, amount: 2 * bytes.length, unit: 'bytes' }
}

function compressed(dataFolder: string, codec: 'SNAPPY' | 'LZ4_RAW' | 'ZSTD'): KernelJob {
  const store = (input: Uint8Array) => ({
    body: execFileSync(PYTHON, ['-c', PYARROW_COMPRESS, codec], { input, maxBuffer: Infinity }),
    flags: PageFlag.COMPRESSED,
  })
  return realBytes(dataFolder, store, Codec[codec])
}

export const KERNEL_JOBS: Record<string, (dataFolder: string) => KernelJob> = {
  'unpack, 3 bits': () => packedIndices('BYTE_ARRAY', 3),
  'unpack, 13 bits': () => packedIndices('BYTE_ARRAY', 13),
  'RLE, runs of 20': () => repeatedIndices(20),
  'dictionary gather, 16 INT32': () => packedIndices('INT32', 4),
  'dictionary gather, 65,536 DOUBLE': () => packedIndices('DOUBLE', 16),
  'delta, INT64 by 14 bits': () => deltas(14),
  'delta, byte arrays': () => encoded('BYTE_ARRAY', Encoding.DELTA_BYTE_ARRAY),
  'byte stream split, DOUBLE': () => encoded('DOUBLE', Encoding.BYTE_STREAM_SPLIT),
  'levels, flat with 10% nulls': () => levels({ nesting: '?' }),
  'levels, lists': () => levels({ nesting: '?*?', maxListLength: 6 }),
  'plain byte arrays': () => encoded('BYTE_ARRAY', Encoding.PLAIN),
  'plain UTF-8, mixed scripts': () => encoded('BYTE_ARRAY', Encoding.PLAIN, true),
  'plain copy': folder => realBytes(folder, body => ({ body })),
  'CRC-32 and copy': folder => realBytes(folder, body => withCrc({ body })),
  Snappy: folder => compressed(folder, 'SNAPPY'),
  LZ4: folder => compressed(folder, 'LZ4_RAW'),
  ZSTD: folder => compressed(folder, 'ZSTD'),
}
