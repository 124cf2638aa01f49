// Finds and compiles the WebAssembly modules, wherever a bundler or a CDN has put this script.
import { settings } from '../support/configure.js'
import { messageOf } from '../support/errors.js'

/** Bundlers copy a file only if its URL is written out like this. For those that never do, a script has the bytes. */
const MODULES = {
  marquetry: () => new URL('./marquetry.wasm', import.meta.url),
  encode: () => new URL('./encode.wasm', import.meta.url),
}

type ModuleName = keyof typeof MODULES
export type PackedName = ModuleName | 'query' | 'inflate'

/** A module with nothing but the type of a function that returns a vector. */
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123]

/** Throws where WebAssembly is absent, has no SIMD, or is forbidden by a Content Security Policy. */
export function probeWasm(): void {
  new WebAssembly.Module(new Uint8Array(SIMD_PROBE))
}

/** As `probeWasm`, but Cloudflare Workers pass. They compile nothing, and are given the kernels as compiled modules. */
export function probeKernels(): void {
  if (globalThis.navigator?.userAgent !== 'Cloudflare-Workers') probeWasm()
}

async function download(name: ModuleName, url: URL): Promise<WebAssembly.Module> {
  try {
    const response = await fetch(url)
    if (!response.ok) throw new Error(`status ${response.status}`)
    if (response.headers.get('content-type') === 'application/wasm') return await WebAssembly.compileStreaming(response)
    return await WebAssembly.compile(await response.arrayBuffer())
  } catch (cause) {
    throw new Error(`${name}.wasm did not load from ${url.origin}${url.pathname}: ${messageOf(cause)}`, { cause })
  }
}

export const compileFromScript = async (name: PackedName): Promise<WebAssembly.Module> =>
  (await import('./browser-packed.js')).compileNamed(name)

async function findAndCompile(name: ModuleName): Promise<WebAssembly.Module> {
  if (settings.wasmUrl !== undefined) {
    const url = new URL(settings.wasmUrl, globalThis.document?.baseURI ?? globalThis.location?.href)
    return download(name, name === 'marquetry' ? url : new URL(`${name}.wasm`, url))
  }
  try {
    return await download(name, MODULES[name]())
  } catch (error) {
    return compileFromScript(name).catch(() => Promise.reject(error))
  }
}

const compiled: Partial<Record<ModuleName, Promise<WebAssembly.Module>>> = {}

export function compileModule(name: ModuleName): Promise<WebAssembly.Module> {
  compiled[name] ??= findAndCompile(name)
  return compiled[name]
}
