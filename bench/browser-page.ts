// What Chromium runs. Every engine reads a File from disk, as when a user picks one.

import { tableFromIPC } from '@uwdata/flechette'
import { parquetRead } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import initParquetWasm, { ParquetFile, readParquet } from 'parquet-wasm/esm'
import type { DecodeJob } from '../ts/backend/contract.js'
import { createKernels } from '../ts/backend/wasm/kernels.js'
import { referenceBackend } from '../ts/reference/backend.js'
import type { CellRequest } from './cell.js'
import { checksum, runChecksum } from './checksum.js'
import { fromChunks, fromTable, PARQUET_WASM_BATCH_ROWS } from './engines/decoded.js'
import type { Decoded } from './engines/engine.js'
import type { ChromiumEngine } from './jobs.js'
import { median } from './median.mjs'

type Reader = (file: File, columns?: string[]) => Promise<Decoded>

const BUILT = '/dist/index.js'
/** A page's clock is coarse, so quick work is repeated for this long in each sample. */
const SAMPLE_MILLISECONDS = 10

const ours =
  (backend: 'wasm' | 'ts'): Reader =>
  async (file, columns) => {
    const { readTable }: typeof import('../ts/index.js') = await import(BUILT)
    return fromTable(await readTable(file, { columns, backend }))
  }

const READERS: Record<ChromiumEngine, Reader> = {
  wasm: ours('wasm'),
  ts: ours('ts'),
  async hyparquet(blob, columns) {
    const slice = (start: number, end?: number) => blob.slice(start, end).arrayBuffer()
    const file = columns ? { byteLength: blob.size, slice } : await blob.arrayBuffer()
    return fromChunks(onChunk => parquetRead({ file, columns, compressors, onChunk }))
  },
  async 'parquet-wasm'(blob, columns) {
    await initParquetWasm({ module_or_path: '/parquet-wasm/parquet_wasm_bg.wasm' })
    const batchSize = PARQUET_WASM_BATCH_ROWS
    const file = columns && (await ParquetFile.fromFile(blob))
    const read = file
      ? await file.read({ columns, batchSize })
      : readParquet(new Uint8Array(await blob.arrayBuffer()), { batchSize })
    file?.free()
    const table = tableFromIPC(read.intoIPCStream(), { useDate: true })
    return { rowCount: table.numRows, row: index => table.at(index) }
  },
}

async function medianMilliseconds(work: () => Promise<unknown>, seconds: number): Promise<number> {
  const samples: number[] = []
  for (const end = performance.now() + seconds * 1000; samples.length < 5 || performance.now() < end; ) {
    const start = performance.now()
    let calls = 0
    for (; performance.now() - start < SAMPLE_MILLISECONDS || calls === 0; calls++) await work()
    samples.push((performance.now() - start) / calls)
  }
  return median(samples)
}

/** The longest that a timer had to wait during `work`, which no task on the page's thread can have outlasted. */
async function watchingTasks<T>(work: () => Promise<T>): Promise<{ result: T; longestTaskMs: number }> {
  await new Promise(resolve => setTimeout(resolve))
  let [last, longestTaskMs] = [performance.now(), 0]
  const tick = (): void => {
    const now = performance.now()
    longestTaskMs = Math.max(longestTaskMs, now - last)
    last = now
  }
  const timer = setInterval(tick)
  const result = await work()
  clearInterval(timer)
  tick()
  return { result, longestTaskMs }
}

const KERNELS = {
  wasm: async () => createKernels(await WebAssembly.compileStreaming(fetch('/dist/marquetry.wasm'))),
  ts: async () => referenceBackend,
}

export const measure = {
  async job({ engine, job, seconds, checkedRows }: CellRequest & { engine: ChromiumEngine }) {
    const [file] = document.querySelector('input')?.files ?? []
    const read = () => READERS[engine](file, job.columns)
    const { result, longestTaskMs } = await watchingTasks(read)
    const sum = checksum(result, checkedRows)
    const medianMs = await medianMilliseconds(read, seconds)
    return {
      checksum: sum,
      medianMs,
      longestTaskMs: Math.max(longestTaskMs, (await watchingTasks(read)).longestTaskMs),
    }
  },
  async kernel({ backend, job, seconds }: { backend: keyof typeof KERNELS; job: DecodeJob; seconds: number }) {
    const kernels = await KERNELS[backend]()
    const decode = () => kernels.decode(job)
    return { checksum: runChecksum(await decode()), medianMs: await medianMilliseconds(decode, seconds) }
  },
}

Object.assign(globalThis, { measure })
