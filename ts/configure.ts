import { checkOptions, type Rules, rule } from './validate.js'

export interface Settings {
  /** Where browsers fetch marquetry.wasm, with inflate.wasm beside it. Node takes both from the package. */
  wasmUrl?: string | URL
}

const RULES: Rules<Settings> = {
  wasmUrl: rule('a string or a URL', value => typeof value === 'string' || value instanceof URL),
}

/** @internal */
export const settings: Settings = {}

/** Settings for the whole library. Call it before the first read. */
export function configure(changes: Settings): void {
  Object.assign(settings, checkOptions(changes, RULES))
}
