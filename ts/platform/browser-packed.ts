// The modules that come inside scripts. scripts/packed.mjs makes those scripts.
import dictionary from 'packed:dictionary'
import encode from 'packed:encode'
import inflate from 'packed:inflate'
import marquetry from 'packed:marquetry'
import query from 'packed:query'
import { ignore } from '../support/promises.js'

/** Bytes as the Base64 of their gzip. Blocks of the tables below are left out, as zeros. */
export interface Packed {
  base64: string
  /** For each such block: where it belongs, where it starts in its table, and its length. */
  gaps: Partial<Record<keyof typeof TABLES, [number, number, number][]>>
}

/** In Cloudflare Workers, a script gives its module already compiled. */
export type LoadPacked = () => Promise<{ default: Packed | WebAssembly.Module }>

export const loadDictionary = async (): Promise<Packed> => (await dictionary()).default as Packed

const TABLES = {
  // Two modules and the decoder in JavaScript share one copy of Brotli's.
  dictionary: async (): Promise<Uint8Array> => unpack(await loadDictionary()),
  // The Brotli compressor's table would be a third of its download.
  logarithms: async (): Promise<Uint8Array> =>
    new Uint8Array(new Float32Array(2 ** 16).map((_, i) => Math.log2(i || 1)).buffer),
}

export function gzipOf({ base64 }: Packed): Uint8Array<ArrayBuffer> {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i)
  return bytes
}

async function unpack(packed: Packed): Promise<Uint8Array<ArrayBuffer>> {
  const stream = new Blob([gzipOf(packed)]).stream().pipeThrough(new DecompressionStream('gzip'))
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer())
  for (const [name, gaps] of Object.entries(packed.gaps)) {
    const table = await TABLES[name as keyof typeof TABLES]()
    for (const [at, start, length] of gaps) bytes.set(table.subarray(start, start + length), at)
  }
  return bytes
}

export async function compilePacked(load: LoadPacked): Promise<WebAssembly.Module> {
  const { default: module } = await load()
  return 'base64' in module ? WebAssembly.compile(await unpack(module)) : module
}

const MODULES = { marquetry, encode, query, inflate }

export async function compileNamed(name: keyof typeof MODULES): Promise<WebAssembly.Module> {
  // Only so that the two downloads overlap. A failure shows when the dictionary is needed.
  if (name === 'inflate') dictionary().catch(ignore)
  return compilePacked(MODULES[name])
}
