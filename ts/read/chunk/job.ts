// From pages in memory to a job, and from the job's fault to an error.

import { inflaters } from '#platform'
import { type DecodedRun, type DecodeJob, Fault, KernelFault, MAX_OFFSET, type Values } from '../../backend/contract.js'
import { Codec, Encoding, nameOf, PageType, PhysicalType } from '../../format/enums.js'
import { type Chunk, placeOf } from '../../format/footer.js'
import type { Page } from '../../format/page-header.js'
import type { Leaf } from '../../format/schema.js'
import { throwIfAborted } from '../../support/abort.js'
import { joinBytes } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import type { Limits } from '../../support/limits.js'
import { type Soon, settleAll } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import { isReadAsString, type ValueOptions } from '../../table/scalars.js'
import type { ReadContext } from '../file/context.js'
import { bytesOfRun, checkBatchBytes, checkListLengths, isStrict, type Meter } from './budget.js'
import { claimedBytes, expands } from './claims.js'
import { faultError } from './faults.js'
import { type LoadedPage, pageTable } from './page-table.js'

export type JobRequest = Pick<DecodeJob, 'skipRows' | 'rowCount'> &
  Partial<Omit<DecodeJob, 'inputs' | 'pages' | 'codec'>>

const loadAlp = lazy(() => import('./alp.js'))
const loadCrc = lazy(() => import('../../codecs/crc32.js'))

/** Up to here, a job costs less than the promises and the thread that it would wait for. */
export const MAX_IMMEDIATE_BYTES = 2 ** 16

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
  const levels = loaded.bytes.subarray(loaded.position, loaded.position + levelBytes)
  const bytes = levelBytes > 0 ? joinBytes([levels, values]) : values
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
  context.workspace.run(claimedBytes(context.options.limits, chunk, [loaded]), () =>
    toPlainPage(context, chunk, loaded),
  )

/** By their steps. A typed array is dear to make, and leaves nest in few ways. */
const nestings = new Map<string, Uint8Array>()
const MAX_NESTINGS = 256

export function nestingOf({ nesting }: Leaf): Uint8Array {
  const key = nesting.join('')
  if (nestings.size > MAX_NESTINGS) nestings.clear()
  if (!nestings.has(key)) nestings.set(key, new Uint8Array(nesting))
  return nestings.get(key) as Uint8Array
}

export const mustBeUtf8 = ({ field, isInVariant }: Leaf, options: ValueOptions): boolean =>
  field.physicalType === 'BYTE_ARRAY' && isReadAsString(field, isInVariant ? {} : options)

function jobOf(
  { options }: ReadContext,
  { leaf }: Chunk,
  loaded: LoadedPage[],
  codec: number,
  request: JobRequest,
): DecodeJob {
  const { field } = leaf
  const { inputs, pages } = pageTable(loaded, codec)
  const { dictionary = null, selection = null, predicate = null } = request
  return {
    inputs,
    pages,
    codec,
    physicalType: request.physicalType ?? PhysicalType[field.physicalType],
    typeLength: request.typeLength ?? field.typeLength ?? 0,
    nesting: request.nesting ?? nestingOf(leaf),
    utf8: request.utf8 ?? (!predicate && mustBeUtf8(leaf, options)),
    dictionary,
    skipRows: request.skipRows,
    rowCount: request.rowCount,
    selection,
    byteLimit: request.byteLimit ?? Math.min(options.limits.decodedBytes, MAX_OFFSET),
    predicate,
  }
}

const inWords = (error: unknown, chunk: Chunk, loaded: LoadedPage[]): unknown =>
  error instanceof KernelFault ? faultError(error.fault, chunk, loaded[error.page]?.page) : error

/** Kernels go page by page, so a fault in the values of an earlier page comes before one in a later page's stream. */
async function inflateAll(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
): Promise<LoadedPage[]> {
  const inflated: LoadedPage[] = []
  for (const outcome of await Promise.allSettled(loaded.map(page => inflate(context, chunk, page)))) {
    if (outcome.status === 'rejected') {
      if (inflated.length > 0) await decodePages(context, chunk, inflated, request)
      throw outcome.reason
    }
    inflated.push(outcome.value)
  }
  return inflated
}

async function decodePages(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
): Promise<DecodedRun> {
  const { backend } = context
  if (loaded.some(isAlp))
    loaded = await settleAll(loaded.map(async page => (isAlp(page) ? toPlainPage(context, chunk, page) : page)))
  const job = backend.codecs.includes(chunk.meta.codec)
    ? jobOf(context, chunk, loaded, chunk.meta.codec, request)
    : jobOf(context, chunk, await inflateAll(context, chunk, loaded, request), Codec.UNCOMPRESSED, request)
  try {
    return await context.onThread(() => backend.decode(job))
  } catch (error) {
    throw inWords(error, chunk, loaded)
  }
}

/** Waits for room to work in, and adds the result to `meter`. Without a `byteLimit`, it may take all that the limits allow. */
export function runJob(
  context: ReadContext,
  chunk: Chunk,
  loaded: LoadedPage[],
  request: JobRequest,
  meter?: Meter,
): Soon<DecodedRun> {
  const {
    backend,
    options: { limits },
  } = context
  const claimed = claimedBytes(limits, chunk, loaded)
  checkBatchBytes(limits, claimed)
  const isSmall = claimed <= MAX_IMMEDIATE_BYTES && !request.dictionary && !request.predicate && !expands(chunk, loaded)
  if (isSmall && backend.decodeNow && backend.codecs.includes(chunk.meta.codec) && !loaded.some(isAlp)) {
    throwIfAborted(context.signal)
    try {
      return metered(limits, backend.decodeNow(jobOf(context, chunk, loaded, chunk.meta.codec, request)), meter)
    } catch (error) {
      throw inWords(error, chunk, loaded)
    }
  }
  const mayExpandTo = isStrict(limits) && expands(chunk, loaded) ? (request.byteLimit ?? limits.decodedBytes) : 0
  return context.workspace.run(claimed + mayExpandTo, async () => {
    // Other columns may have filled it meanwhile.
    meter?.add(0)
    return metered(limits, await decodePages(context, chunk, loaded, request), meter)
  })
}

export function metered<Run extends DecodedRun>(limits: Limits, run: Run, meter: Meter | undefined): Run {
  checkListLengths(limits, run)
  meter?.add(bytesOfRun(run))
  return run
}
