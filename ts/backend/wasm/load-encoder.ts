import { messageOf, ParquetError } from '../../support/errors.js'
import type { Backend } from '../backend.js'
import type { Encoder } from '../encode-contract.js'

/** A back end's `encoder`, which calls `load` once. */
export function encoderOnFirstUse(load: () => Promise<Encoder>): Backend['encoder'] {
  let loading: Promise<Encoder> | undefined
  return () => {
    loading ??= load().catch(cause => {
      throw new ParquetError('BACKEND_UNAVAILABLE', `The wasm back end cannot write: ${messageOf(cause)}`, { cause })
    })
    return loading
  }
}
