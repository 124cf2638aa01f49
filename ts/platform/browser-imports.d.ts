// The names that scripts/build-browser.mjs resolves for the browser build.

/** The source of the worker. */
declare module 'embedded:*' {
  const text: string
  export default text
}

/** Loads the script that holds a WebAssembly module, or Brotli's dictionary. */
declare module 'packed:*' {
  const load: import('./browser-packed.js').LoadPacked
  export default load
}

/** The memory in which the decoder looks for its dictionary. It starts as zeros. */
declare module 'brotli-dictionary' {
  export function initData(): Uint8Array
}

declare module 'brotli-decoder' {
  export function BrotliDecompress(input: object, output: object): void
}

declare module 'brotli-streams' {
  export class BrotliInput {
    constructor(buffer: Uint8Array)
  }
  export class BrotliOutput {
    constructor(buffer: Uint8Array)
    readonly pos: number
  }
}
