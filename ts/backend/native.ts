// The back end of the C++ addon.

import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { type Backend, type DecodedRun, type DecodeJob, Fault, type FaultCode, KernelFault } from './contract.js'

/** What native/addon.cpp exports. */
interface Addon {
  readonly codecs: readonly number[]
  start(threads: number): void
  decode(job: DecodeJob): Promise<DecodedRun | { fault: FaultCode; page: number }>
  allocate(byteLength: number): Uint8Array | null
  release(buffer: ArrayBufferLike): void
}

function requireAddon(): Addon {
  try {
    return createRequire(import.meta.url)('../../build/Release/marquetry.node')
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException
    const reason = code === 'MODULE_NOT_FOUND' ? 'is not built' : `did not load: ${message}`
    throw new Error(`the addon for ${process.platform}-${process.arch} ${reason}`, { cause })
  }
}

/** Throws an Error that says why, if the addon cannot be loaded. */
export function loadNative(): Backend {
  const addon = requireAddon()
  const threads = availableParallelism()
  addon.start(threads)
  return {
    name: 'native',
    codecs: addon.codecs,
    threads,
    async decode(job) {
      const outcome = await addon.decode(job)
      if ('fault' in outcome) throw new KernelFault(outcome.fault, outcome.page)
      return outcome
    },
    allocate(byteLength) {
      const bytes = addon.allocate(byteLength)
      if (bytes === null) throw new KernelFault(Fault.OUT_OF_MEMORY)
      return bytes
    },
    release: bytes => addon.release(bytes.buffer),
  }
}
