import type { Inflater } from '../backend/contract.js'
import { Codec } from '../format/enums.js'
import { lazy } from '../support/lazy.js'
import { ignore } from '../support/promises.js'
import { compileFromScript, compileModule, probeKernels, probeWasm } from './browser-modules.js'
import type {
  FileSinkOpener,
  FileWriterNow,
  Loaders,
  PathOpener,
  Probes,
  ScratchOpener,
  StringMaker,
} from './platform.js'

export const openPath: PathOpener = undefined
export const openFileSink: FileSinkOpener = undefined
export const writeFileNow: FileWriterNow = undefined
export const openScratchFile: ScratchOpener = undefined
export const quickString: StringMaker = undefined

const loadReference = lazy(async () => (await import('../reference/backend.js')).referenceBackend)

export const loaders: Loaders = {
  native: () => Promise.reject(new Error('the addon runs only in Node')),
  async wasm() {
    probeKernels()
    const [{ pooledBackend }, module] = await Promise.all([
      import('../backend/wasm/pooled.js'),
      compileModule('marquetry'),
    ])
    return pooledBackend(module, () => compileModule('encode'), loadReference)
  },
  ts: loadReference,
}

export const probes: Probes = { wasm: probeKernels, ts: ignore }

async function loadWasmInflater(format: 'gzip' | 'brotli'): Promise<Inflater> {
  probeWasm()
  const [{ pooledInflater }, module] = await Promise.all([
    import('../backend/wasm/pooled.js'),
    compileFromScript('inflate'),
  ])
  return pooledInflater(module, format)
}

function lazyInflater(format: 'gzip' | 'brotli', loadScript: () => Promise<{ inflate: Inflater }>): Inflater {
  let loading: Promise<Inflater> | undefined
  return async (input, byteLength) => {
    loading ??= loadWasmInflater(format).catch(async () => (await loadScript()).inflate)
    return (await loading)(input, byteLength)
  }
}

export const inflaters = new Map<number, Inflater>([
  [Codec.GZIP, lazyInflater('gzip', () => import('./browser-gzip.js'))],
  [Codec.BROTLI, lazyInflater('brotli', () => import('./browser-brotli.js'))],
])
