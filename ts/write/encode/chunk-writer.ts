// One column chunk, from its shredded pieces to its bytes and what the footer says of them.

import { deflaters } from '#deflaters'
import type { Backend } from '../../backend/backend.js'
import { Fault, KernelFault } from '../../backend/contract.js'
import { ENCODED_WORDS, type EncodedChunk, EncodedField, type Encoder } from '../../backend/encode-contract.js'
import { withChecksum } from '../../format/checksum.js'
import { Codec, Encoding, PageType, PhysicalType, Repetition } from '../../format/enums.js'
import { PageHeader } from '../../format/page-header.js'
import { ColumnIndex } from '../../format/page-index.js'
import { type Leaf, leafName } from '../../format/schema.js'
import type { ColumnMetaData } from '../../format/structs.js'
import { writeThrift } from '../../format/thrift/writer.js'
import type { Deflater } from '../../platform/platform.js'
import type { Limiter } from '../../support/concurrency.js'
import { crc32 } from '../../support/crc32.js'
import { ParquetError, placed } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { settleAll } from '../../support/promises.js'
import { inTurn } from '../../support/turns.js'
import type { Categories } from '../../table/categories.js'
import type { BinaryChunk } from '../../table/chunk.js'
import { bloomBlocksFor, finishBloomFilter } from './bloom.js'
import { type CategoryOrders, withWholeDictionary } from './categories.js'
import { type Chosen, encodeBest, type Job } from './choose.js'
import { joinPieces, type LeafData } from './leaf-data.js'
import { cutPages } from './pages.js'
import type { Shredded } from './shred.js'
import { describePages, orderingToWrite } from './statistics.js'

const DEFAULT_ZSTD_LEVEL = 3

const loadAlp = lazy(() => import('./alp.js'))
const loadGeoStatistics = lazy(() => import('./geo-statistics.js'))

/** What all the chunks of a file share. */
export interface ChunkEngine {
  backend: Backend
  encoder: Encoder
  codec: number
  level: number | undefined
  pageBytes: number
  /** Holds the write to its number of threads, and stops its work once it has ended. */
  onThread: Limiter
  categories?: CategoryOrders
}

export interface ColumnPlan {
  leaf: Leaf
  encodings: number[]
  hasBloomFilter: boolean
}

/** Offsets are from the chunk's own start. */
export interface WrittenChunk {
  /** The header and the body of each page in turn. */
  parts: Uint8Array[]
  /** The encoder's memory behind `parts`. */
  buffers: Uint8Array[]
  meta: ColumnMetaData
  locations: { byteOffset: number; byteLength: number; firstRow: number }[]
  columnIndex: Uint8Array | undefined
  bloomFilter: Uint8Array | undefined
}

interface StoredPage {
  words: Uint32Array
  body: Uint8Array
  crc: number
}

export function splitPages({ bytes, pages }: EncodedChunk): StoredPage[] {
  let at = 0
  return Array.from({ length: pages.length / ENCODED_WORDS }, (_, index) => {
    const words = pages.subarray(index * ENCODED_WORDS, (index + 1) * ENCODED_WORDS)
    at += words[EncodedField.STORED_SIZE]
    return { words, body: bytes.subarray(at - words[EncodedField.STORED_SIZE], at), crc: words[EncodedField.CRC] }
  })
}

/** For the codecs that stay outside the kernels. */
async function deflate({ codec, level, onThread }: ChunkEngine, page: StoredPage): Promise<StoredPage> {
  const body = await onThread(() => (deflaters.get(codec) as Deflater)(page.body, level))
  return { ...page, body, crc: await inTurn(() => crc32(body)) }
}

function headerOf({ words, body, crc }: StoredPage, details: Partial<PageHeader>): Uint8Array {
  const type = details.dictionary ? PageType.DICTIONARY_PAGE : PageType.DATA_PAGE
  const header = writeThrift(PageHeader, {
    type,
    uncompressedSize: words[EncodedField.UNCOMPRESSED_SIZE],
    compressedSize: body.length,
    crc: crc | 0,
    ...details,
  })
  return withChecksum(header)
}

/** A chunk before it is encoded. */
export interface Draft {
  plan: ColumnPlan
  codec: number
  job: Job
  firstRows: ArrayLike<number>
}

export function draftChunk(
  { codec, level, pageBytes }: Pick<ChunkEngine, 'codec' | 'pageBytes'> & { level?: number },
  isInKernels: boolean,
  plan: ColumnPlan,
  data: LeafData,
): Draft {
  const { leaf, hasBloomFilter } = plan
  const { field, nesting } = leaf
  const { values, picks, repetition, definition, valueCount } = data
  const { pageEnds, firstRows } = cutPages(data, nesting.length, pageBytes)
  const job: Job = {
    physicalType: PhysicalType[field.physicalType],
    typeLength: field.typeLength ?? 0,
    values,
    picks,
    maxRepetition: nesting.filter(step => step === Repetition.REPEATED).length,
    maxDefinition: nesting.length,
    repetition,
    definition,
    pageEnds,
    codec: isInKernels ? codec : Codec.UNCOMPRESSED,
    level: level ?? DEFAULT_ZSTD_LEVEL,
    ordering: orderingToWrite(field),
    bloomBlocks: hasBloomFilter ? bloomBlocksFor(Math.min(values.count, valueCount)) : 0,
  }
  return { plan, codec, job, firstRows }
}

async function encodeChunk(engine: ChunkEngine, plan: ColumnPlan, data: LeafData): Promise<WrittenChunk> {
  const { codec, onThread } = engine
  const encoder = plan.encodings.includes(Encoding.ALP) ? (await loadAlp()).withAlp(engine.encoder) : engine.encoder
  const isInKernels = encoder.codecs.includes(codec)
  const draft = draftChunk(engine, isInKernels, plan, data)
  const sampleCodec = isInKernels ? codec : encoder.codecs.includes(Codec.ZSTD) ? Codec.ZSTD : Codec.SNAPPY
  const choosesLevel = draft.job.codec === Codec.ZSTD && engine.level === undefined
  const choosing = encodeBest(draft.job, plan.encodings, sampleCodec, choosesLevel)
  let step = choosing.next()
  while (!step.done) {
    step = await settleAll(step.value.map(job => onThread(() => encoder.encode(job)))).then(
      results => choosing.next(results),
      error => choosing.throw(error),
    )
  }
  const pages = step.value[1].flatMap(splitPages)
  return finishChunk(
    draft,
    data,
    step.value,
    isInKernels ? pages : await settleAll(pages.map(page => deflate(engine, page))),
  )
}

/** Puts headers before the compressed pages, and describes them. */
export function finishChunk(
  { plan, codec, job, firstRows }: Draft,
  { values, levelCount }: LeafData,
  [encoding, results]: Chosen,
  pages: StoredPage[],
): WrittenChunk {
  const { field } = plan.leaf
  const { pageEnds } = job
  const [{ entryCount, bloom }] = results
  const parts: Uint8Array[] = []
  let [compressedSize, uncompressedSize] = [0, 0]
  const append = (page: StoredPage, details: Partial<PageHeader>): { byteOffset: number; byteLength: number } => {
    const header = headerOf(page, details)
    const place = { byteOffset: compressedSize, byteLength: header.length + page.body.length }
    parts.push(header, page.body)
    compressedSize += place.byteLength
    uncompressedSize += header.length + page.words[EncodedField.UNCOMPRESSED_SIZE]
    return place
  }
  const dictionary = encoding === Encoding.RLE_DICTIONARY ? pages.shift() : undefined
  if (dictionary) append(dictionary, { dictionary: { levelCount: entryCount, encoding: Encoding.PLAIN } })
  const countIn = (word: number): number => pageEnds[word] - (word < 2 ? 0 : pageEnds[word - 2])
  const facts = pages.map(({ words }, page) => ({
    words,
    levelCount: countIn(2 * page),
    valueCount: countIn(2 * page + 1),
  }))
  const locations = pages.map((page, index) => {
    const v1 = {
      levelCount: facts[index].levelCount,
      encoding,
      definitionEncoding: Encoding.RLE,
      repetitionEncoding: Encoding.RLE,
    }
    return { ...append(page, { v1 }), firstRow: firstRows[index] }
  })

  const { statistics, columnIndex } = describePages(field, values, facts)
  const dictionaryStats = dictionary ? [{ pageType: PageType.DICTIONARY_PAGE, encoding: Encoding.PLAIN, count: 1 }] : []
  const meta: ColumnMetaData = {
    type: job.physicalType,
    codec,
    encodings: [...(dictionary ? [Encoding.PLAIN] : []), Encoding.RLE, encoding],
    encodingStats: [...dictionaryStats, { pageType: PageType.DATA_PAGE, encoding, count: pages.length }],
    levelCount,
    compressedSize,
    uncompressedSize,
    dataPageOffset: locations[0].byteOffset,
    statistics,
  }
  const bloomFilter = bloom ? finishBloomFilter(field, bloom, !!statistics.nanCount) : undefined
  return {
    parts,
    buffers: results.map(result => result.bytes),
    meta,
    locations,
    columnIndex: columnIndex && withChecksum(writeThrift(ColumnIndex, columnIndex)),
    bloomFilter,
  }
}

function wordFault({ fault }: KernelFault): unknown {
  if (fault === Fault.OUT_OF_MEMORY)
    return new ParquetError('OUT_OF_MEMORY', 'There is not enough memory. Lower rowGroupRows.')
  if (fault === Fault.TOO_LARGE)
    return new ParquetError('LIMIT_EXCEEDED', 'A column of one row group is too large. Lower rowGroupRows.')
  return new ParquetError('INVALID_VALUE', "The column's buffers contradict each other. Were its chunks written to?")
}

export const chunkFailure = (error: unknown, { leaf }: ColumnPlan): ParquetError =>
  placed(error instanceof KernelFault ? wordFault(error) : error, { column: leafName(leaf) })

function asCategories(pieces: Shredded[], categories: Categories): Shredded[] {
  const encoded = pieces.map(piece => categories.encode(piece.chunk as BinaryChunk))
  return pieces.map((piece, index) => ({ ...piece, chunk: { ...encoded[index], dictionary: categories.dictionary } }))
}

export async function writeChunk(engine: ChunkEngine, plan: ColumnPlan, pieces: Shredded[]): Promise<WrittenChunk> {
  const { backend } = engine
  const buffers: Uint8Array[] = []
  const allocate = (byteLength: number): Uint8Array => buffers[buffers.push(backend.allocate(byteLength)) - 1]
  try {
    const categories = engine.categories?.categoriesOf(plan.leaf.path)
    const data = await inTurn(() =>
      joinPieces(plan.leaf, categories ? asCategories(pieces, categories) : pieces, allocate),
    )
    const written = await (categories
      ? encodeChunk(
          { ...engine, encoder: withWholeDictionary(engine.encoder) },
          { ...plan, encodings: [Encoding.RLE_DICTIONARY] },
          data,
        )
      : encodeChunk(engine, plan, data))
    const { type } = plan.leaf.field
    if (type === 'geometry' || type === 'geography')
      written.meta.geospatial = await (await loadGeoStatistics()).describeGeometries(data, type === 'geography')
    return written
  } catch (error) {
    throw chunkFailure(error, plan)
  } finally {
    for (const buffer of buffers) backend.release(buffer)
  }
}
