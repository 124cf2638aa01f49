import { readFileSync } from 'node:fs'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createInflaters } from '../../ts/backend/wasm/inflate.ts'
import { createKernels } from '../../ts/backend/wasm/kernels.ts'
import { loadWasm } from '../../ts/backend/wasm/node.ts'
import { Encoding, PhysicalType } from '../../ts/format/enums.ts'
import { readTable } from '../../ts/index.ts'
import { selectBackend } from '../../ts/platform/select-backend.ts'
import { ByteWriter, concat, lengthPrefixed } from '../support/byte-writer.js'
import { parseNesting } from '../support/columns.js'
import { buildFile, primitive, requiredPage } from '../support/files.js'
import { jobOf } from '../support/pages.js'
import { expectFault, outcomeOf, seeded } from './checks.js'

const built = name => new URL(`../../wasm/pkg/${name}.wasm`, import.meta.url)
const kernelModule = await WebAssembly.compile(readFileSync(built('marquetry')))

const numbers = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i)
const numbersJob = (...counts) =>
  jobOf(
    seeded(),
    counts.map(count => requiredPage(numbers(count))),
  )
const valuesOf = run => [...new Int32Array(run.values.bytes.buffer)]

/** A few bytes that stand for nulls of any number and width. */
function nullsJob(levelCount, typeLength) {
  const body = lengthPrefixed(
    new ByteWriter()
      .varint(2 * levelCount)
      .byte(0)
      .finish(),
  )
  const column = { nesting: parseNesting('?'), physicalType: PhysicalType.FIXED_LEN_BYTE_ARRAY, typeLength }
  return jobOf(seeded(), [{ encoding: Encoding.PLAIN, levelCount, body }], column)
}

/** Makes the next instance one that the test holds, so that it can watch its memory. */
async function nextInstance() {
  const instance = await WebAssembly.instantiate(kernelModule)
  vi.spyOn(WebAssembly, 'instantiate').mockResolvedValueOnce(instance)
  return instance.exports.memory
}

const MARKED = numbers(100, 123_456_789)
const markedJob = () => jobOf(seeded(), [requiredPage(MARKED)])
const holdsMarkedJob = memory => Buffer.from(memory.buffer).includes(Buffer.from(Int32Array.from(MARKED).buffer))

afterEach(() => vi.restoreAllMocks())

describe('instances', () => {
  test('one serves many jobs, and each result has memory of its own', async () => {
    const memory = await nextInstance()
    const kernels = createKernels(kernelModule)
    const runs = await Promise.all([3, 5].map(count => kernels.decode(numbersJob(count))))
    const moved = structuredClone(runs, { transfer: runs.map(run => run.values.bytes.buffer) })
    expect(moved.map(valuesOf)).toEqual([numbers(3), numbers(5)])
    await kernels.decode(markedJob())
    expect(holdsMarkedJob(memory)).toBe(true)
  })

  test('a trap fails its job, and those that wait get a new instance', async () => {
    const { exports } = await WebAssembly.instantiate(kernelModule)
    const trap = () => {
      throw new WebAssembly.RuntimeError('unreachable')
    }
    vi.spyOn(WebAssembly, 'instantiate').mockResolvedValueOnce({ exports: { ...exports, decode: trap } })
    const kernels = createKernels(kernelModule)
    const [first, second] = await Promise.all([3, 5].map(count => outcomeOf(kernels, numbersJob(count))))
    expect(first).toEqual({ fault: 'BAD_JOB', page: -1 })
    expect(valuesOf(second.run)).toEqual(numbers(5))
  })

  test('a failure to instantiate is not remembered', async () => {
    vi.spyOn(WebAssembly, 'instantiate').mockRejectedValueOnce(new RangeError('Out of memory'))
    const kernels = createKernels(kernelModule)
    await expectFault(kernels, numbersJob(3), 'OUT_OF_MEMORY')
    expect(valuesOf(await kernels.decode(numbersJob(3)))).toEqual(numbers(3))
  })

  test('one that has grown very large is given up', async () => {
    const memory = await nextInstance()
    const kernels = createKernels(kernelModule)
    expect((await kernels.decode(nullsJob(2, 2 ** 27))).values.bytes.length).toBe(2 ** 28)
    expect(memory.buffer.byteLength).toBeGreaterThan(2 ** 28)
    expect(valuesOf(await kernels.decode(markedJob()))).toEqual(MARKED)
    expect(holdsMarkedJob(memory)).toBe(false)
  })

  test('a module that is not built is named', async () => {
    await expect(loadWasm(built('absent'), built('encode'))).rejects.toThrow('marquetry.wasm is not built')
  })
})

describe('the memory limit', () => {
  const small = createKernels(kernelModule, 10_000)

  test('binds pages and results', async () => {
    await expectFault(small, { ...numbersJob(2000, 2000, 2000), rowCount: 2 }, 'TOO_LARGE')
    await expectFault(small, nullsJob(3000, 4), 'TOO_LARGE')
    await expectFault(small, nullsJob(100_000, 0), 'TOO_LARGE')
  })

  test('spares what fewer rows would not help', async () => {
    expect(valuesOf(await small.decode({ ...numbersJob(9000), rowCount: 2 }))).toEqual([0, 1])
    expect((await small.decode(nullsJob(1, 20_000))).values.bytes.length).toBe(20_000)
  })

  test('refuses sizes that would wrap around 32 bits, or that no memory holds', async () => {
    const kernels = createKernels(kernelModule)
    await expectFault(kernels, nullsJob(4, 2 ** 30), 'TOO_LARGE')
    await expectFault(kernels, nullsJob(1, 2 ** 31 - 1), 'TOO_LARGE')
  })

  test('has a larger row group decoded in parts', async () => {
    const backend = await selectBackend('wasm')
    vi.spyOn(backend, 'decode').mockImplementation(small.decode)
    const copying = bytes => target => target.set(bytes) ?? true
    vi.spyOn(backend, 'decodeChunk').mockImplementation(job =>
      small.decodeChunk(job, copying(job.from)).catch(() => {}),
    )
    const pages = numbers(10).map(page => requiredPage(numbers(1000, 1000 * page)))
    const file = buildFile([primitive('REQUIRED', 'INT32', 'n')], [{ rowCount: 10_000, chunks: [{ pages }] }])
    const column = (await readTable(file, { backend: 'wasm' })).column('n')
    expect(column.toArray()).toEqual(numbers(10_000))
    expect(Math.max(...column.chunks.map(chunk => chunk.values.byteLength))).toBeLessThanOrEqual(10_000)
  })
})

describe('inflaters', async () => {
  const inflaters = createInflaters(await WebAssembly.compile(readFileSync(built('inflate'))))
  const content = Uint8Array.from(seeded().bytes(100_000), byte => byte % 7)
  const matches = bytes => bytes !== null && Buffer.compare(bytes, content) === 0

  describe.each(Object.entries({ gzip: gzipSync, brotli: brotliCompressSync }))('%s', (name, compress) => {
    const [inflate, stream] = [inflaters[name], compress(content)]

    test('restores content, even none', async () => {
      expect(matches(await inflate(stream, content.length))).toBe(true)
      expect(await inflate(compress(''), 0)).toEqual(new Uint8Array(0))
    })

    test('refuses another size, a stream cut short, and junk', async () => {
      expect(await inflate(stream, content.length - 1)).toBeNull()
      expect(await inflate(stream, content.length + 1)).toBeNull()
      expect(await inflate(stream.subarray(0, -1), content.length)).toBeNull()
      expect(await inflate(new Uint8Array(50).fill(0xff), 50)).toBeNull()
    })

    test('says when a page does not fit', async () => {
      await expect(inflate(stream, 2 ** 32)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' })
    })
  })

  test('gzip joins members', async () => {
    const members = [content.subarray(0, 999), content.subarray(999)].map(part => gzipSync(part))
    expect(matches(await inflaters.gzip(concat(members), content.length))).toBe(true)
  })
})
