import { messageOf, ParquetError } from './errors.js'

/**
 * Loads a part of the library on first use. `import()` alone would resolve its name again on every call.
 * The mark below lets a program's bundler leave out the parts that the program cannot reach.
 */
/* @__NO_SIDE_EFFECTS__ */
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
