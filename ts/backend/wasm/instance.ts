// The life of an instance of one of our WebAssembly modules. Free of Node and DOM APIs.

/** What every module of wasm/src/exports.rs has. Addresses come back as signed numbers. */
export interface Exports {
  memory: WebAssembly.Memory
  /** The address of room for a request, or 0. */
  reserve(byteLength: number): number
}

/** Memory never shrinks, so an instance that has grown past this is left to the garbage collector. */
const MAX_KEPT_BYTES = 2 ** 28
const MAX_REQUEST_BYTES = 2 ** 31 - 1

/** Room for a request, or null if there is not enough memory. It is valid until the next call into the module. */
export function reserve(exports: Exports, byteLength: number): Uint8Array | null {
  const address = byteLength > MAX_REQUEST_BYTES ? 0 : exports.reserve(byteLength) >>> 0
  return address === 0 ? null : new Uint8Array(exports.memory.buffer, address, byteLength)
}

/** Gives a function that runs `work` with an instance. A trap leaves memory in any state, so it ends that instance. */
export function instanceOf<E extends Exports>(module: WebAssembly.Module) {
  let current: Promise<WebAssembly.Instance> | undefined
  return async function withInstance<T>(work: (exports: E) => T): Promise<T> {
    current ??= WebAssembly.instantiate(module)
    const awaited = current
    const instance = await awaited.catch(error => {
      current = undefined
      throw error
    })
    if (awaited !== current) return withInstance(work)
    const exports = instance.exports as unknown as E
    try {
      return work(exports)
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) current = undefined
      throw error
    } finally {
      if (exports.memory.buffer.byteLength > MAX_KEPT_BYTES) current = undefined
    }
  }
}
