// From pages in memory to a job, and from the job's fault to an error.

import { inflaters } from '#platform'
import {
  type DecodedRun,
  type DecodeJob,
  Fault,
  KernelFault,
  MAX_OFFSET,
  PAGE_WORDS,
  PageField,
  PageFlag,
  type Values,
} from '../backend/contract.js'
import { ParquetError } from '../errors.js'
import { Codec, Encoding, isDictionaryEncoding, nameOf, PageType, PhysicalType, Repetition } from '../format/enums.js'
import { type Chunk, placeOf } from '../format/footer.js'
import { isDataPage, type Page } from '../format/page-header.js'
import { lazy } from '../lazy.js'
import { slotBytes } from '../plan/slices.js'
import { settleAll } from '../promises.js'
import { isReadAsString } from '../table/scalars.js'
import { inTurn } from '../turns.js'
import { bytesOfRun, checkBatchBytes, checkListLengths, isStrict, type Meter } from './budget.js'
import type { ReadContext } from './context.js'
import { faultError } from './faults.js'
import { checkLimit } from './limits.js'

export interface LoadedPage {
  page: Page
  /** Holds the page's body from `position` on, and maybe other pages too. */
  bytes: Uint8Array
  position: number
  isAfterGap?: boolean
}

export type JobRequest = Pick<DecodeJob, 'skipRows' | 'rowCount'> &
  Partial<Omit<DecodeJob, 'inputs' | 'pages' | 'codec'>>

const loadAlp = lazy(() => import('../alp/page.js'))
const loadCrc = lazy(() => import('../reference/crc32.js'))

const OFFSET_BYTES = 4

/** The most that one stored byte can stand for, in the codecs that have a useful bound. */
const MAX_RATIOS: Record<number, number> = {
  [Codec.SNAPPY]: 22,
  [Codec.LZ4]: 255,
  [Codec.LZ4_RAW]: 255,
  [Codec.GZIP]: 1032,
  [Codec.ZSTD]: 2 ** 15,
}

/** The most that a page takes, decompressed or decoded, but for byte arrays that expand. */
function claimedBytes({ options }: ReadContext, chunk: Chunk, page: Page): number {
  const { leaf, meta } = chunk
  const isCompressed = page.isCompressed && meta.codec !== Codec.UNCOMPRESSED
  if (isCompressed && page.uncompressedSize > page.storedSize * MAX_RATIOS[meta.codec])
    throw faultError(Fault.BAD_COMPRESSION, chunk, page)
  // A few bytes of run lengths can stand for any number of values. Each may also start a list at every depth.
  const levelBytes = leaf.nesting.reduce(
    (sum, step) => sum + (step === Repetition.REPEATED ? OFFSET_BYTES : 1 / 8),
    Math.max(slotBytes(leaf.field), OFFSET_BYTES),
  )
  const byteLength = Math.max(isCompressed ? page.uncompressedSize : page.storedSize, page.levelCount * levelBytes)
  checkLimit(options.limits, 'pageBytes', byteLength, 'A page claims')
  return Math.ceil(byteLength)
}

/** Whether byte arrays are made from prefixes, or copied out of a dictionary that some pages do not use. */
function expands({ leaf }: Chunk, loaded: LoadedPage[]): boolean {
  if (leaf.field.physicalType !== 'BYTE_ARRAY') return false
  const encodings = loaded.filter(({ page }) => isDataPage(page)).map(({ page }) => page.encoding)
  const isMixed = encodings.some(isDictionaryEncoding) && !encodings.every(isDictionaryEncoding)
  return isMixed || encodings.includes(Encoding.DELTA_BYTE_ARRAY)
}

/** For the codecs that stay outside the kernels. */
async function inflate(context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> {
  const { page, position } = loaded
  const inflater = inflaters.get(chunk.meta.codec)
  if (!inflater) {
    const reason = `The codec ${nameOf(Codec, chunk.meta.codec)} cannot be read. Leave the column out with the columns option.`
    throw new ParquetError('UNSUPPORTED', reason, placeOf(chunk))
  }
  if (!page.isCompressed) return loaded
  const stored = loaded.bytes.subarray(position, position + page.storedSize)
  if (page.crc !== undefined) {
    const { crc32 } = await loadCrc()
    if ((await inTurn(() => crc32(stored))) !== page.crc) throw faultError(Fault.CRC_MISMATCH, chunk, page)
  }
  const values = await context.onThread(() => inflater(stored.subarray(levelBytesOf(page)), valueBytesOf(page)))
  if (values?.length !== valueBytesOf(page)) throw faultError(Fault.BAD_COMPRESSION, chunk, page)
  return withPlainValues(loaded, values)
}

const levelBytesOf = (page: Page): number => page.repetitionSize + page.definitionSize
const valueBytesOf = (page: Page): number => page.uncompressedSize - levelBytesOf(page)

function withPlainValues(loaded: LoadedPage, values: Uint8Array): LoadedPage {
  const levelBytes = levelBytesOf(loaded.page)
  let bytes = values
  if (levelBytes > 0) {
    bytes = new Uint8Array(levelBytes + values.length)
    bytes.set(loaded.bytes.subarray(loaded.position, loaded.position + levelBytes))
    bytes.set(values, levelBytes)
  }
  const page = { ...loaded.page, storedSize: bytes.length, isCompressed: false, crc: undefined }
  return { ...loaded, page, bytes, position: 0 }
}

const isAlp = ({ page }: LoadedPage): boolean =>
  page.encoding === Encoding.ALP && page.type !== PageType.DICTIONARY_PAGE

/**
 * The page, checked and decompressed, in memory of its own. Kernels do that by taking it for a column of bytes.
 * They have no ALP, which becomes PLAIN here.
 */
async function toPlainPage(context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> {
  const { page } = loaded
  const isStored = !page.isCompressed || chunk.meta.codec === Codec.UNCOMPRESSED
  const rowCount = isStored ? page.storedSize - levelBytesOf(page) : valueBytesOf(page)
  const asBytes = { ...loaded, page: { ...page, encoding: Encoding.PLAIN, levelCount: rowCount } }
  const column = {
    physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY,
    typeLength: 1,
    nesting: new Uint8Array(0),
    utf8: false,
  }
  const { values } = await decodePages(context, chunk, [asBytes], { ...column, skipRows: 0, rowCount })
  const decompressed = withPlainValues(loaded, (values as Values).bytes)
  if (!isAlp(loaded)) return decompressed
  const { alpToPlain } = await loadAlp()
  return inTurn(() => alpToPlain(chunk, decompressed))
}

export const decompressPage = (context: ReadContext, chunk: Chunk, loaded: LoadedPage): Promise<LoadedPage> =>
  context.workspace.run(claimedBytes(context, chunk, loaded.page), () => toPlainPage(context, chunk, loaded))

function pageTable(loaded: LoadedPage[], codec: number): Pick<DecodeJob, 'inputs' | 'pages'> {
  const inputs: Uint8Array[] = []
  const pages = new Uint32Array(loaded.length * PAGE_WORDS)
  loaded.forEach(({ page, bytes, position, isAfterGap }, index) => {
    if (inputs.at(-1) !== bytes) inputs.push(bytes)
    const row = index * PAGE_WORDS
    pages[row + PageField.TYPE] = page.type
    pages[row + PageField.ENCODING] = page.encoding
    pages[row + PageField.INPUT] = inputs.length - 1
    pages[row + PageField.BYTE_OFFSET] = position
    pages[row + PageField.STORED_SIZE] = page.storedSize
    pages[row + PageField.UNCOMPRESSED_SIZE] = page.uncompressedSize
    pages[row + PageField.LEVEL_COUNT] = page.levelCount
    pages[row + PageField.REPETITION_SIZE] = page.repetitionSize
    pages[row + PageField.DEFINITION_SIZE] = page.definitionSize
    pages[row + PageField.CRC] = page.crc ?? 0
    pages[row + PageField.FLAGS] =
      (page.isCompressed && codec !== Codec.UNCOMPRESSED ? PageFlag.COMPRESSED : 0) |
      (page.crc === undefined ? 0 : PageFlag.HAS_CRC) |
      (page.hasBitPackedRepetition ? PageFlag.BIT_PACKED_REPETITION : 0) |
      (page.hasBitPackedDefinition ? PageFlag.BIT_PACKED_DEFINITION : 0) |
      (isAfterGap ? PageFlag.AFTER_GAP : 0)
  })
  return { inputs, pages }
}

async function decodePages(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
): Promise<DecodedRun> {
  const { backend, options } = context
  const { field, nesting, isInVariant } = chunk.leaf
  if (loaded.some(isAlp))
    loaded = await settleAll(loaded.map(async page => (isAlp(page) ? toPlainPage(context, chunk, page) : page)))
  const isInKernels = backend.codecs.includes(chunk.meta.codec)
  const codec = isInKernels ? chunk.meta.codec : Codec.UNCOMPRESSED
  const { inputs, pages } = pageTable(
    isInKernels ? loaded : await settleAll(loaded.map(page => inflate(context, chunk, page))),
    codec,
  )
  const job: DecodeJob = {
    inputs,
    pages,
    codec,
    physicalType: PhysicalType[field.physicalType],
    typeLength: field.typeLength ?? 0,
    nesting: new Uint8Array(nesting),
    utf8:
      field.physicalType === 'BYTE_ARRAY' && !request.predicate && isReadAsString(field, isInVariant ? {} : options),
    dictionary: null,
    selection: null,
    predicate: null,
    byteLimit: MAX_OFFSET,
    ...request,
  }
  try {
    return await context.onThread(() => backend.decode(job))
  } catch (error) {
    throw error instanceof KernelFault ? faultError(error.fault, chunk, loaded[error.page]?.page) : error
  }
}

/** Waits for room to work in, and adds the result to `meter`. Without a `byteLimit`, it may take all that the limits allow. */
export async function runJob(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
  meter?: Meter,
): Promise<DecodedRun> {
  const { limits } = context.options
  const claimed = loaded.reduce((sum, { page }) => sum + claimedBytes(context, chunk, page), 0)
  checkBatchBytes(limits, claimed)
  const { byteLimit = Math.min(limits.decodedBytes, MAX_OFFSET) } = request
  return context.workspace.run(claimed + (isStrict(limits) && expands(chunk, loaded) ? byteLimit : 0), async () => {
    // Other columns may have filled it meanwhile.
    meter?.add(0)
    const run = await decodePages(context, chunk, loaded, { ...request, byteLimit })
    checkListLengths(limits, run)
    meter?.add(bytesOfRun(run))
    return run
  })
}
