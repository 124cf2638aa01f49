// What a run has measured, and the figures that follow from it.
import type { Cell } from './cell.js'
import { ENGINES, type EngineName, isOurs } from './engines/index.js'
import { SUMMARIES, type Summary } from './jobs.js'
import type { KernelCell } from './kernel-cell.js'

export type JobCells = Partial<Record<EngineName, Cell>>

/** All that a page can measure. */
export type JobTimes = Partial<Record<EngineName, Pick<Cell, 'medianMs' | 'checksum'>>>

/** `longestTaskMs` is of the page's own thread, in the first read and in the last. */
type PageCell = Pick<Cell, 'medianMs' | 'checksum'> & { longestTaskMs: number }

export interface ChromiumResults {
  version: string
  jobs: Record<string, Partial<Record<EngineName, PageCell>>>
}

export interface Usage {
  ms: number
  peakMB: number
}

export interface Results {
  machine: string
  jobs: Record<string, JobCells>
  chromium?: ChromiumResults
  batches: { backend: string; peakMB: number }[]
  streams: { backend: string; rowCount: number; seconds: number; fileBytes: number; peakMB: number }[]
  floorMs: Record<string, number>
  /** Nanoseconds a row, by the kind of loop. */
  loops: Record<string, number>
  firstReadMs: Partial<Record<EngineName, number>>
  firstFolderMs: Partial<Record<EngineName, number>>
  manyFiles: { fileCount: number; medianMs: number; peakMB: number }[]
  scale: { kind: string; size: number; write: Usage; read: Usage }[]
  stalls: { job: string; firstReadMs: number; laterReadsMs: number }[]
  kernels: Record<string, KernelCell[]>
  /** Processes that failed, and checksums that differ. */
  failures: string[]
}

const PEERS = ENGINES.filter(engine => !isOurs(engine) && !engine.startsWith('marquetry/'))

/** The fastest peer's time over ours, so that above 1 we win. */
export function speedRatio(cells: JobTimes, ours: EngineName, peers: EngineName[] = PEERS): number | undefined {
  const peerTimes = peers.flatMap(peer => cells[peer]?.medianMs ?? [])
  const ourTime = cells[ours]?.medianMs
  return ourTime && peerTimes.length > 0 ? Math.min(...peerTimes) / ourTime : undefined
}

/** The largest ratio of our file's size to the smallest peer's. Undefined where the jobs write nothing. */
function worstSizeRatio({ jobs: cells }: Results, { ours, peers, jobs }: Summary): number | undefined {
  const ratios = jobs.flatMap(job => {
    const ourBytes = cells[job]?.[ours]?.fileBytes
    return ourBytes ? ourBytes / Math.min(...peers.flatMap(peer => cells[job][peer]?.fileBytes ?? [])) : []
  })
  return ratios.length > 0 ? Math.max(...ratios) : undefined
}

/** Only those summaries for which every job ran on every engine. */
export function summarise(results: Results) {
  return Object.entries(SUMMARIES).flatMap(([name, { ours, peers, jobs, inChromium }]) => {
    const times = inChromium ? (results.chromium?.jobs ?? {}) : results.jobs
    if (!jobs.every(job => [ours, ...peers].every(engine => times[job]?.[engine]))) return []
    const ratios = jobs.map(job => speedRatio(times[job], ours, peers) as number)
    const worst = Math.min(...ratios)
    const geometricMean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length)
    const sizeRatio = worstSizeRatio(results, { ours, peers, jobs })
    return [{ name, ours, peers, jobs, ratios, geometricMean, sizeRatio, worst, worstJob: jobs[ratios.indexOf(worst)] }]
  })
}

export function checksumFailures({ jobs, chromium, kernels }: Results): string[] {
  const sums = new Map<string, [string, number][]>()
  const note = (work: string, engine: string, sum: number) => sums.set(work, [...(sums.get(work) ?? []), [engine, sum]])
  for (const [job, cells] of Object.entries(jobs)) {
    for (const [engine, cell] of Object.entries(cells)) note(job, engine, cell.checksum)
  }
  for (const [job, cells] of Object.entries(chromium?.jobs ?? {})) {
    for (const [engine, cell] of Object.entries(cells)) note(job, `${engine} in Chromium`, cell.checksum)
  }
  for (const [engine, cells] of Object.entries(kernels)) {
    for (const cell of cells) note(cell.kernel, engine, cell.checksum)
  }
  return [...sums]
    .filter(([, found]) => found.some(([, sum]) => sum !== found[0][1]))
    .map(([work, found]) => `Checksums of ${work} differ: ${found.map(pair => pair.join(' ')).join(', ')}`)
}
