// Writes the first inputs of the fuzz targets to the folder that is its argument: the jobs that arise from reading and
// rewriting our own files, and from the generators of the kernel tests. scripts/fuzz.sh runs it.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { MAX_OFFSET, PAGE_WORDS, PageFlag } from '../../ts/backend/contract.ts'
import { kernelsBehind } from '../../ts/backend/query-messages.ts'
import { requestOf as encodeRequest } from '../../ts/backend/wasm/encoder.ts'
import { chunkRequestOf, requestOf as decodeRequest } from '../../ts/backend/wasm/kernels.ts'
import { requestOf as queryRequest } from '../../ts/backend/wasm/queries.ts'
import { planColumns } from '../../ts/convert/json/kernel.ts'
import { parseRow } from '../../ts/convert/json/parse.ts'
import { Survey } from '../../ts/convert/json/shape.ts'
import { Codec, Encoding, PhysicalType } from '../../ts/format/enums.ts'
import { Order } from '../../ts/format/order.ts'
import { encodeParquet, readTable } from '../../ts/index.ts'
import { referenceBackend } from '../../ts/reference/backend.ts'
import { resolveFields } from '../../ts/write/schema/fields.ts'
import { concat } from '../support/byte-writer.js'
import { toValues } from '../support/columns.js'
import { KINDS, randomEncodeCase } from '../support/encode-jobs.js'
import { TYPED_ENCODINGS } from '../support/encodings.js'
import { randomLines } from '../support/json-rows.js'
import { jobOf } from '../support/pages.js'
import { Random, times } from '../support/random.js'
import { anyKind, randomJob, TEXT_KINDS } from './query/jobs.js'
import { anyColumn, anyEncodeShape, anyLayout, caseOf } from './shapes.js'

const MAX_SEED_BYTES = 16_384
const WRITTEN_CODECS = [Codec.UNCOMPRESSED, Codec.SNAPPY, Codec.ZSTD, Codec.LZ4_RAW]

const random = new Random(1)
const seeds = { decode: [], chunk: [], encode: [], query: [], json: [], csv: [] }
const sample = (arbitraries, numRuns) => fc.sample(fc.record(arbitraries), { seed: random.bits(30), numRuns })

function add(kind, parts) {
  const fits = parts.reduce((size, part) => size + part.length, 0) <= MAX_SEED_BYTES
  if (fits) seeds[kind].push(concat(parts))
  return fits
}

/** A job that is too long loses its last pages. */
function addDecodeJob(job) {
  for (let count = job.pages.length / PAGE_WORDS; count > 0; count >>= 1) {
    if (add('decode', decodeRequest({ ...job, pages: job.pages.subarray(0, count * PAGE_WORDS) }, MAX_OFFSET))) return
  }
}

const addEncodeJob = job => add('encode', encodeRequest({ ...job, codec: random.pick(WRITTEN_CODECS) }))

/** Gives up as the addon may, so that the read goes on with ordinary jobs. */
function addChunkJob(job) {
  const { from, codec, physicalType, typeLength, utf8, levelCount, uncompressedSize, rowCount, byteLimit, nesting } =
    job
  if (!ArrayBuffer.isView(from)) return
  const words = [
    codec,
    physicalType,
    typeLength,
    utf8,
    levelCount,
    uncompressedSize,
    rowCount,
    byteLimit,
    nesting.length,
  ]
  add('chunk', [new Uint8Array(Uint32Array.from(words).buffer), nesting, from])
  add('decode', [...chunkRequestOf(job, MAX_OFFSET), from])
}

function listen(target, method, listener) {
  const original = target[method]
  target[method] = job => {
    listener(job)
    return original.call(target, job)
  }
}

async function addFiles() {
  listen(referenceBackend, 'decode', addDecodeJob)
  referenceBackend.decodeChunk = addChunkJob
  listen(await referenceBackend.encoder(), 'encode', addEncodeJob)
  const options = { backend: 'ts' }
  for (const folder of ['test/fixtures', 'samples']) {
    for (const name of readdirSync(folder).filter(name => name.endsWith('.parquet'))) {
      const table = await readTable(join(folder, name), { ...options, limit: 200 })
      await readTable(await encodeParquet(table, { ...options, pageBytes: 1024 }), options)
    }
  }
}

function predicateFor({ ordering: { order, bitWidth }, width = 2 }) {
  const cutSize = { [Order.INT96]: 16, [Order.BYTES]: width, [Order.DECIMAL]: 3 }[order] ?? 8
  const items = times(random.between(0, 4), () => random.bytes(cutSize))
  const cuts = toValues({ physicalType: PhysicalType.BYTE_ARRAY }, items)
  return { order, bitWidth, cuts, startsInside: random.chance(0.5), matchesNaN: random.chance(0.5) }
}

function generatedJobs(count, arbitraries) {
  const thinning = { gapShare: fc.constantFrom(0, 0, 0.3), skipRows: fc.constantFrom(0, 0, 3, 70) }
  return sample({ ...anyColumn, ...anyLayout, ...thinning, ...arbitraries }, count).map(shape => {
    const share = random.pick([0.02, 0.5])
    const thins = shape.gapShare === 0 && random.chance(0.4)
    return caseOf(random, shape, thins ? { select: () => random.chance(share) } : {}).job
  })
}

function addDecodeJobs() {
  for (const job of generatedJobs(550)) addDecodeJob(job)
  for (const kind of Object.values(KINDS).filter(kind => kind.ordering)) {
    const pairs = TYPED_ENCODINGS.filter(([type]) => PhysicalType[type] === kind.physicalType)
    const column = { typedEncoding: fc.constantFrom(...pairs), typeLength: fc.constant(kind.width) }
    for (const job of generatedJobs(12, column)) addDecodeJob({ ...job, utf8: false, predicate: predicateFor(kind) })
  }
}

function addEncodeJobs() {
  for (const kind of Object.values(KINDS)) {
    for (const encoding of kind.encodings) {
      for (const shape of sample(anyEncodeShape, 8)) {
        const fields = { encoding: Encoding[encoding], bloomBlocks: random.pick([0, 1, 7]) }
        addEncodeJob(randomEncodeCase(random, kind, shape, fields).job)
      }
    }
  }
}

/** The reference kernels have neither codec, so no other seed does. */
function addStreams() {
  const compressors = [
    [Codec.GZIP, gzipSync],
    [Codec.GZIP, content => gzipSync(content, { strategy: constants.Z_FIXED })],
    [Codec.GZIP, content => gzipSync(content, { memLevel: 1 })],
    [Codec.GZIP, content => concat([gzipSync(content.subarray(0, 9), { level: 0 }), gzipSync(content.subarray(9))])],
    [Codec.BROTLI, brotliCompressSync],
  ]
  for (const content of times(10, () => random.pick(seeds.decode))) {
    for (const [codec, compress] of compressors) {
      const page = { levelCount: content.length, body: compress(content), uncompressedSize: content.length }
      const fields = { codec, physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength: 1 }
      addDecodeJob(jobOf(random, [{ ...page, encoding: Encoding.PLAIN, flags: PageFlag.COMPRESSED }], fields))
    }
  }
}

/** No job is run, so each call ends in a rejection. */
async function addQueryJobs() {
  const kernels = kernelsBehind(buffers => Promise.reject(add('query', queryRequest(buffers, 1))))
  for (const [kernel, jobOfShape] of Object.entries(randomJob)) {
    for (let left = 150; left > 0; left--) {
      const kinds = kernel === 'search' ? [random.pick(TEXT_KINDS)] : times(random.between(1, 3), () => anyKind(random))
      const job = jobOfShape(random, { rowCount: random.skewed(0, 400), kinds })
      await Promise.allSettled([kernels[kernel](job)])
    }
  }
}

/** Each text comes twice: for a survey, and with a plan of columns. */
function addJsonTexts() {
  for (let count = 0; count < 100; count++) {
    const lines = randomLines(random, random.between(1, 5))
    const survey = new Survey([])
    for (const line of ['{"a":null}', ...lines]) survey.addRow(parseRow(Buffer.from(line)))
    const [, ...places] = planColumns(resolveFields(survey.root.fields()), new Set(), survey)
    // The names are those of native/test/fuzz/json.cpp.
    const nameOf = name => 2 + Math.max(['', 'value', 'a', 'b', 'ab', '1'].indexOf(name), 0)
    const words = places.flatMap(place => [
      place.parent,
      place.output,
      place.width,
      place.isObserved,
      nameOf(place.name),
    ])
    for (const plan of [
      [0, 0],
      [1, places.length, ...words],
    ])
      add('json', [new Uint8Array(Uint32Array.of(4 * plan.length, ...plan).buffer), Buffer.from(lines.join('\n'))])
  }
}

function addCsv() {
  const cells = [
    '',
    'NA',
    '-12',
    '71.37536107502166',
    '1,5e-7',
    'true',
    '2024-02-29',
    '2024-02-29T01:02:03.456+01:00',
    ' "a""\r\n"',
  ]
  for (let left = 200; left > 0; left--) {
    const settings = times(5, () => random.bits(8))
    const row = () => times((settings[0] % 4) + 1, () => random.pick(cells)).join(settings[0] >> 7 ? '§' : ',')
    add('csv', [Uint8Array.from(settings), Buffer.from(times(8, row).join(random.pick(['\n', '\r\n'])))])
  }
}

await addFiles()
addJsonTexts()
addDecodeJobs()
addEncodeJobs()
addStreams()
await addQueryJobs()
addCsv()
for (const [kind, requests] of Object.entries(seeds)) {
  const folder = join(process.argv[2], kind)
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  for (const [index, request] of requests.entries()) writeFileSync(join(folder, String(index)), request)
  console.log(`${requests.length} seeds to ${kind}`)
}
