// The work that a worker and the calling thread can both do, and the messages that carry it.
import type { DecodedRun, DecodeJob, FaultCode } from '../contract.js'
import { createInflaters } from './inflate.js'
import { createKernels } from './kernels.js'
import { type Call, type CallName, createCall } from './request.js'

export type Task =
  | { kind: 'decode'; module: WebAssembly.Module; job: DecodeJob }
  | { kind: 'gzip' | 'brotli'; module: WebAssembly.Module; input: Uint8Array; byteLength: number }
  | { kind: CallName; module: WebAssembly.Module; parts: Uint8Array[] }

export type TaskResult = DecodedRun | Uint8Array | Uint8Array[] | null

/** A worker says `ready` once, then answers its tasks in order. After `broken` it is of no more use. */
export type Reply =
  | { kind: 'ready' | 'broken' }
  | { kind: 'done'; result: TaskResult }
  | { kind: 'fault'; fault: FaultCode; page: number }

let kernels: ReturnType<typeof createKernels> | undefined
let inflaters: ReturnType<typeof createInflaters> | undefined
const calls: Partial<Record<CallName, Call>> = {}

export async function runTask(task: Task): Promise<TaskResult> {
  if (task.kind === 'decode') {
    kernels ??= createKernels(task.module)
    return kernels.decode(task.job)
  }
  if ('parts' in task) {
    const call = calls[task.kind] ?? createCall(task.module, task.kind)
    calls[task.kind] = call
    return call(task.parts)
  }
  inflaters ??= createInflaters(task.module)
  return inflaters[task.kind](task.input, task.byteLength)
}
