import { writeFileSync } from 'node:fs'
import type { Inflater } from '../backend/contract.js'
import { cachedAccess, loadNative, makeString } from '../backend/native.js'
import { Codec } from '../format/enums.js'
import { openFile } from '../io/file.js'
import { lazy } from '../support/lazy.js'
import type {
  FileSinkOpener,
  FileWriterNow,
  Loaders,
  PathOpener,
  Probes,
  ScratchOpener,
  StringMaker,
} from './platform.js'

export const openPath: PathOpener = location => openFile(location, cachedAccess)

export const quickString: StringMaker = makeString

const loadFileSink = lazy(() => import('../io/file-sink.js'))

export const openFileSink: FileSinkOpener = async location => (await loadFileSink()).openFileSink(location)
export const writeFileNow: FileWriterNow = writeFileSync
export const openScratchFile: ScratchOpener = async folder => (await loadFileSink()).openScratchFile(folder)

const loadReference = lazy(async () => (await import('../reference/backend.js')).referenceBackend)

export const loaders: Loaders = {
  native: async () => loadNative(),
  // The package has each module once. This file and its bundle are both two folders below the root.
  wasm: async () =>
    (await import('../backend/wasm/node.js')).loadWasm(
      new URL('../../dist/browser/marquetry.wasm', import.meta.url),
      new URL('../../dist/browser/encode.wasm', import.meta.url),
      loadReference,
    ),
  ts: loadReference,
}

/** A file tracer sees the URL only as the argument of a call. */
export const compileQueries = async (): Promise<WebAssembly.Module> =>
  (await import('../backend/wasm/node.js')).compile(
    new URL('../../dist/browser/query.wasm', import.meta.url),
    'query.wasm',
  )

export const probes: Probes = {}

export const loadZlib = lazy(() => import('node:zlib'))

function zlibInflater(method: 'gunzip' | 'brotliDecompress'): Inflater {
  return async (input, byteLength) => {
    const zlib = await loadZlib()
    // One output buffer, since zlib makes further ones where a failure ends the process. Only what is written to it
    // becomes resident. The spare byte lets zlib see the stream end.
    const options = { maxOutputLength: byteLength + 1, chunkSize: Math.max(byteLength + 1, 64) }
    return new Promise(resolve => {
      const inflate: typeof zlib.brotliDecompress = zlib[method]
      inflate(input, options, (error, output) => resolve(error ? null : output))
    })
  }
}

export const inflaters = new Map<number, Inflater>([
  [Codec.GZIP, zlibInflater('gunzip')],
  [Codec.BROTLI, zlibInflater('brotliDecompress')],
])
