// The names that scripts/build-browser.mjs resolves for the browser build.

/** A gzipped WebAssembly module in Base64, or the source of the worker. */
declare module 'embedded:*' {
  const text: string
  export default text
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
