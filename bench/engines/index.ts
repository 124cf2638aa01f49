import type { Engine } from './engine.js'

/** Our back ends. */
export const OURS = ['native', 'wasm', 'ts'] as const

/** Each is loaded only in its own processes. */
const NODE_PEERS = {
  polars: () => import('./polars.js'),
  duckdb: () => import('./duckdb.js'),
  'parquet-wasm': () => import('./parquet-wasm.js'),
  hyparquet: () => import('./hyparquet.js'),
  'marquetry/hyparquet': () => import('./hyparquet-drop-in.js'),
  'dsnp-parquetjs': async () => (await import('./parquetjs.js')).dsnp,
  'marquetry/parquetjs': async () => (await import('./parquetjs.js')).dropIn,
}

export type OurEngine = (typeof OURS)[number]
export type NodeEngine = OurEngine | keyof typeof NODE_PEERS
/** pyarrow_cell.py runs pyarrow. */
export type EngineName = NodeEngine | 'pyarrow'

export const ENGINES = [...OURS, 'pyarrow', ...Object.keys(NODE_PEERS)] as EngineName[]

export const isOurs = (name: EngineName): name is OurEngine => OURS.some(ours => ours === name)

export async function loadEngine(name: NodeEngine): Promise<Engine> {
  return isOurs(name) ? (await import('./marquetry.js')).load(name) : (await NODE_PEERS[name]()).load()
}
