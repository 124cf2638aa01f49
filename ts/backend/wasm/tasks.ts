// The work that a worker and the calling thread can both do, and the messages that carry it.
import type { InTurn } from '../../support/turns.js'
import type { ChunkJob, DecodedChunk } from '../chunk-contract.js'
import type { DecodedRun, DecodeJob, FaultCode } from '../contract.js'
import { chunkInputs, type DescriptorReader } from './chunk-inputs.js'
import { createInflaters } from './inflate.js'
import { createKernels, type Kernels } from './kernels.js'
import { type Call, type CallName, createCall } from './request.js'

export type Task =
  | { kind: 'decode'; module: WebAssembly.Module; job: DecodeJob }
  | { kind: 'chunks'; module: WebAssembly.Module; jobs: ChunkJob[] }
  | { kind: 'gzip' | 'brotli'; module: WebAssembly.Module; input: Uint8Array; byteLength: number }
  | { kind: CallName; module: WebAssembly.Module; parts: Uint8Array[] }

export type TaskResult = DecodedRun | (DecodedChunk | undefined)[] | Uint8Array | Uint8Array[] | null

/** A worker says `ready` once, then answers its tasks in order. After `broken` it is of no more use. */
export type Reply =
  | { kind: 'ready' | 'broken' }
  | { kind: 'done'; result: TaskResult }
  | { kind: 'fault'; fault: FaultCode; page: number }

let kernels: Kernels | undefined
let inflaters: ReturnType<typeof createInflaters> | undefined
const calls: Partial<Record<CallName, Call>> = {}

/** A chunk that fails here is read again page by page, which meets the same fault and can name it. */
const decline = (): undefined => undefined

function kernelsOf(module: WebAssembly.Module): Kernels {
  kernels ??= createKernels(module)
  return kernels
}

/** Each step of the work goes through `inTurn`. */
export async function runTask(task: Task, inTurn: InTurn, readDescriptor?: DescriptorReader): Promise<TaskResult> {
  if (task.kind !== 'chunks') return inTurn(() => runStep(task))
  const inputOf = chunkInputs(task.jobs, readDescriptor)
  const chunks = []
  for (const job of task.jobs) {
    const input = await inputOf(job).catch(decline)
    chunks.push(input && (await inTurn(() => kernelsOf(task.module).decodeChunk(job, input)).catch(decline)))
  }
  return chunks
}

function runStep(task: Exclude<Task, { kind: 'chunks' }>): Promise<TaskResult> {
  if (task.kind === 'decode') return kernelsOf(task.module).decode(task.job)
  if ('parts' in task) {
    const call = calls[task.kind] ?? createCall(task.module, task.kind)
    calls[task.kind] = call
    return call(task.parts)
  }
  inflaters ??= createInflaters(task.module)
  return inflaters[task.kind](task.input, task.byteLength)
}
