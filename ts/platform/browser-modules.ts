// Finds and compiles the WebAssembly modules, wherever a bundler or a CDN has put this script.
import { settings } from '../support/configure.js'
import { messageOf } from '../support/errors.js'

/** Bundlers copy a file only if its URL is written out like this. For those that never do, a script has the bytes. */
const MODULES = {
  marquetry: {
    locate: () => new URL('./marquetry.wasm', import.meta.url),
    embedded: () => import('embedded:marquetry.wasm'),
  },
  encode: {
    locate: () => new URL('./encode.wasm', import.meta.url),
    embedded: () => import('embedded:encode.wasm'),
  },
}

type ModuleName = keyof typeof MODULES

/** A module with nothing but the type of a function that returns a vector. */
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123]

/** Throws where WebAssembly is absent, has no SIMD, or is forbidden by a Content Security Policy. */
export function probeWasm(): void {
  new WebAssembly.Module(new Uint8Array(SIMD_PROBE))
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

export async function compileEmbedded(load: () => Promise<{ default: string }>): Promise<WebAssembly.Module> {
  const text = atob((await load()).default)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i)
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))
  return WebAssembly.compile(await new Response(stream).arrayBuffer())
}

async function findAndCompile(name: ModuleName): Promise<WebAssembly.Module> {
  if (settings.wasmUrl !== undefined) {
    const url = new URL(settings.wasmUrl, globalThis.document?.baseURI ?? globalThis.location?.href)
    return download(name, name === 'marquetry' ? url : new URL(`${name}.wasm`, url))
  }
  try {
    return await download(name, MODULES[name].locate())
  } catch (error) {
    return compileEmbedded(MODULES[name].embedded).catch(() => Promise.reject(error))
  }
}

const compiled: Partial<Record<ModuleName, Promise<WebAssembly.Module>>> = {}

export function compileModule(name: ModuleName): Promise<WebAssembly.Module> {
  compiled[name] ??= findAndCompile(name)
  return compiled[name]
}
