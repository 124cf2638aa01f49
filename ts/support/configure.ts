import { checkOptions, type Rules, rule } from './validate.js'

export interface Settings {
  /** Where browsers fetch marquetry.wasm, with encode.wasm beside it. Node ignores it. */
  wasmUrl?: string | URL
}

const RULES: Rules<Settings> = {
  wasmUrl: rule('a string or a URL', value => typeof value === 'string' || value instanceof URL),
}

/** @internal */
export const settings: Settings = {}

/** Settings for the whole library. Call it before the first read or write. */
export function configure(changes: Settings): void {
  Object.assign(settings, checkOptions(changes, RULES))
}
