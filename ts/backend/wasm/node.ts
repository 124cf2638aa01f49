// The WebAssembly back end in Node.
import { existsSync, readFileSync } from 'node:fs'
import type { Backend } from '../backend.js'
import { pooledBackend } from './pooled.js'

const MAX_SPARE_COUNT = 64

/** Fresh memory is slow to touch, so released inputs are reused until the garbage collector takes them. */
function reusedInputs(): Pick<Backend, 'allocate' | 'release'> {
  const inUse = new WeakSet<ArrayBufferLike>()
  const spares: WeakRef<ArrayBufferLike>[] = []
  return {
    allocate(byteLength) {
      const index = spares.findLastIndex(spare => {
        const size = spare.deref()?.byteLength ?? -1
        return size >= byteLength && size <= 1.5 * byteLength
      })
      const spare = index < 0 ? undefined : spares.splice(index, 1)[0].deref()
      // A little larger than asked, to fit the same column of the next row group too.
      const buffer = spare ?? new ArrayBuffer(byteLength + Math.floor(byteLength / 32))
      inUse.add(buffer)
      return new Uint8Array(buffer, 0, byteLength)
    },
    release({ buffer }) {
      if (inUse.delete(buffer) && spares.push(new WeakRef(buffer)) > MAX_SPARE_COUNT) spares.shift()
    },
  }
}

export async function compile(location: URL, name: string): Promise<WebAssembly.Module> {
  try {
    // As `require` reads the addon. Four trips to another thread would take longer than the read.
    return await WebAssembly.compile(readFileSync(location))
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause
    const note = new URL('no-wasm.txt', location)
    throw new Error(
      existsSync(note) ? readFileSync(note, 'utf8') : `${name} is not built; \`npm run build\` makes it`,
      { cause },
    )
  }
}

/** The locations are those of marquetry.wasm and encode.wasm. */
export async function loadWasm(
  location: URL,
  encoderLocation: URL,
  loadFallback: () => Promise<Backend>,
): Promise<Backend> {
  const module = await compile(location, 'marquetry.wasm')
  return { ...pooledBackend(module, () => compile(encoderLocation, 'encode.wasm'), loadFallback), ...reusedInputs() }
}
