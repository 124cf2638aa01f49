// Times marquetry on one question, as peer.py times the others. Each sample opens the table anew.
import { readdirSync } from 'node:fs'

export interface Request {
  folder: string
  format: 'delta' | 'iceberg'
  filter?: Record<string, number>
  /** Opens the table, and has a filter that no file passes look at the bounds of each. */
  onlyPlans?: boolean
  seconds: number
  minSamples: number
}

/** The times are medians. */
export interface Measured {
  ms: number
  cpuMs: number
  rows: number
  idSum: number
  files?: number
}

const { openDataset }: typeof import('../../ts/index.js') = await import(
  new URL('../../dist/node/index.js', import.meta.url).href
)
const { folder, format, filter, onlyPlans, seconds, minSamples }: Request = JSON.parse(process.argv[2])
const newestMetadata = (): string | undefined =>
  readdirSync(`${folder}/metadata`)
    .filter(name => name.endsWith('.metadata.json'))
    .sort()
    .at(-1)
const input = format === 'delta' ? folder : `${folder}/metadata/${newestMetadata()}`
const read = async () => (await openDataset(input)).read({ filter: onlyPlans ? { id: -1 } : filter })

const table = await read()
const [walls, cpus]: number[][] = [[], []]
for (const start = performance.now(); walls.length < minSamples || performance.now() - start < 1000 * seconds; ) {
  const [wall, cpu] = [performance.now(), process.cpuUsage()]
  await read()
  const { user, system } = process.cpuUsage(cpu)
  walls.push(performance.now() - wall)
  cpus.push((user + system) / 1000)
}
const [ms, cpuMs] = [walls, cpus].map(times => times.sort((a, b) => a - b)[times.length >>> 1])
let idSum = 0
for (const id of table.column('id').toArray()) idSum += Number(id)
const files = (await openDataset(input)).files.length
console.log(JSON.stringify({ ms, cpuMs, rows: table.numRows, idSum, files } satisfies Measured))
