// The addon's kernels for CSV and JSON. Each has a counterpart in TypeScript that gives the same result.
import type { Backend } from '../backend/backend.js'
import { Fault, KernelFault } from '../backend/contract.js'
import { Reply, type Request } from '../backend/messages.js'
import { callNativeText } from '../backend/native.js'
import { selectBackend } from '../platform/select-backend.js'
import { ParquetError } from '../support/errors.js'
import type { ConvertOptions } from './options.js'

/** The first word of a request. native/text/jobs.cpp has the same order. */
export const TextKernel = { READ_CSV: 0, READ_JSON: 1, PRINT: 2 } as const

/** A job shares memory that came from `allocate` or from a reply, and copies any other. */
export interface TextKernels extends Pick<Backend, 'threads' | 'allocate' | 'release'> {
  send(request: Request): Promise<Reply>
}

function inWords(error: unknown): never {
  if (error instanceof KernelFault && error.fault === Fault.OUT_OF_MEMORY)
    throw new ParquetError('OUT_OF_MEMORY', 'There is not enough memory to convert these rows.')
  throw error
}

/** Undefined unless the back end is the addon. */
export async function loadTextKernels(options: ConvertOptions): Promise<TextKernels | undefined> {
  const { name, threads, allocate, release } = await selectBackend(options.backend)
  if (name !== 'native') return undefined
  return {
    threads: Math.min(options.threads ?? threads, threads),
    allocate,
    release,
    send: async request => new Reply(await callNativeText(request.finish()).catch(inWords)),
  }
}
