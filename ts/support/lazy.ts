import { messageOf, ParquetError } from './errors.js'

/** Loads a part of the library on first use. `import()` alone would resolve its name again on every call. */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined
  return () => {
    loading ??= load().catch(cause => {
      loading = undefined
      throw new ParquetError('IO', `A part of the library could not be loaded: ${messageOf(cause)}`, { cause })
    })
    return loading
  }
}
