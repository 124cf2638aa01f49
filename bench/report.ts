// A run's results as Markdown.
import { ENGINES, isOurs } from './engines/index.js'
import { CHROMIUM_ENGINES, jobNamed } from './jobs.js'
import { type JobTimes, type Results, speedRatio, summarise } from './results.js'

const figure = (value: number): string => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 })

const bullets = (lines: string[]): string => lines.map(line => `- ${line}`).join('\n')

function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return ''
  const rule = header.map((_, column) => (column === 0 ? '---' : '--:'))
  return [header, rule, ...rows].map(cells => `| ${cells.join(' | ')} |`).join('\n')
}

const section = (title: string, body: string, note = ''): string[] => (body ? [`### ${title}`, body, note] : [])

function timeOf(cell: JobTimes[keyof JobTimes], cells: JobTimes): string {
  if (!cell) return ''
  const isFastest = Object.values(cells).every(other => cell.medianMs <= other.medianMs)
  return isFastest ? `**${figure(cell.medianMs)}**` : figure(cell.medianMs)
}

function ratioOf(ratio: number | undefined): string {
  if (ratio === undefined) return ''
  return ratio < 1 ? `${ratio.toFixed(2)} lost` : ratio.toFixed(2)
}

const enginesIn = (jobs: Record<string, JobTimes>) =>
  ENGINES.filter(engine => Object.values(jobs).some(cells => cells[engine]))

function timeTable(jobs: Record<string, JobTimes>): string {
  const engines = enginesIn(jobs)
  const ours = engines.filter(isOurs)
  const rows = Object.entries(jobs).map(([job, cells]) => [
    job,
    ...engines.map(engine => timeOf(cells[engine], cells)),
    ...ours.map(engine => ratioOf(speedRatio(cells, engine))),
  ])
  return table(['Job', ...engines, ...ours.map(engine => `${engine} ratio`)], rows)
}

function jobSections(results: Results): string[] {
  const jobs = Object.entries(results.jobs)
  const engines = enginesIn(results.jobs)
  const peaks = jobs.map(([job, cells]) => [job, ...engines.map(engine => cells[engine]?.peakMB.toFixed(0) ?? '')])
  const sizes = jobs
    .filter(([job]) => jobNamed(job).kind === 'write')
    .map(([job, cells]) => [job, ...engines.map(engine => cells[engine]?.fileBytes?.toLocaleString('en') ?? '')])
  const versions = engines.map(engine => {
    const [{ version, threads }] = jobs.flatMap(([, cells]) => cells[engine] ?? [])
    return [engine, version, String(threads)]
  })
  const omissions = jobs.flatMap(([job]) =>
    Object.entries(jobNamed(job).without ?? {}).map(([engine, reason]) => `${engine} sits out ${job}: ${reason}.`),
  )
  return [
    ...section(
      'Median milliseconds',
      timeTable(results.jobs),
      ["A ratio is the fastest peer's time over ours.", ...omissions].join(' '),
    ),
    ...section(
      'Peak resident MB',
      table(['Job', ...engines], peaks),
      'Of a new process, runtime included, in one read or write.',
    ),
    ...section('Bytes written', table(['Job', ...engines], sizes)),
    ...section('Engines', table(['Engine', 'Version', 'Threads'], versions)),
  ]
}

function summaryTable(results: Results): string {
  const rows = summarise(results).map(({ name, peers, jobs, geometricMean, worst, worstJob }) => [
    name,
    peers.join(', '),
    String(jobs.length),
    geometricMean.toFixed(2),
    `${worst.toFixed(2)} (${worstJob})`,
  ])
  return table(['Summary', 'Against the fastest of', 'Jobs', 'Geometric mean', 'Worst job'], rows)
}

function sizeVerdicts(results: Results): string {
  const verdicts = summarise(results).flatMap(({ name, peers, sizeRatio }) => {
    if (sizeRatio === undefined) return []
    const verdict = sizeRatio <= 1 ? 'no file of ours is larger' : 'a file of ours is larger'
    return `${name}: ${verdict} than the smallest of ${peers.join(', ')}; at worst it is ${sizeRatio.toFixed(3)} times the size.`
  })
  return verdicts.join(' ')
}

function streamTable({ streams }: Results): string {
  const rows = streams.map(({ backend, rowCount, seconds, fileBytes, peakMB }) => [
    backend,
    ...[rowCount, seconds, fileBytes / 1e6, peakMB].map(figure),
  ])
  return table(['Back end', 'Rows', 'Seconds', 'File MB', 'Peak resident MB'], rows)
}

function kernelTable({ kernels }: Results): string {
  const columns = Object.values(kernels)
  const rows = (columns[0] ?? []).map(({ kernel, unit }, row) => [
    kernel,
    unit,
    ...columns.map(cells => figure(cells[row].perSecond / 1e6)),
  ])
  return table(['Kernel', 'Unit', ...Object.keys(kernels)], rows)
}

function floorTable({ floorMs, jobs }: Results): string {
  const rows = Object.entries(floorMs).map(([job, floor]) => {
    const ours = jobs[job].native?.medianMs
    return [job, floor.toFixed(2), ...(ours ? [figure(ours), figure(ours / floor)] : ['', ''])]
  })
  return table(['Job', 'Floor, ms', 'native, ms', 'Times the floor'], rows)
}

const figureRows = (figures: Record<string, number>): string[][] =>
  Object.entries(figures).map(([name, value]) => [name, figure(value)])

export function report(results: Results): string {
  const batches = results.batches.map(({ backend, peakMB }) => [backend, figure(peakMB)])
  const manyFiles = results.manyFiles.map(({ fileCount, medianMs, peakMB }) =>
    [fileCount, medianMs, (1000 * medianMs) / fileCount, peakMB].map(figure),
  )
  const scale = results.scale.map(({ kind, size, write, read }) => [
    `${figure(size)} ${kind}`,
    ...[write.ms, write.peakMB, read.ms, read.peakMB].map(figure),
  ])
  const stalls = results.stalls.map(stall => [stall.job, figure(stall.firstReadMs), figure(stall.laterReadsMs)])
  return [
    ...section('Summaries', summaryTable(results), sizeVerdicts(results)),
    ...jobSections(results),
    ...section('Floors', floorTable(results)),
    ...section('Loops over one column', table(['Loop', 'Nanoseconds a row'], figureRows(results.loops))),
    ...section(
      `Median milliseconds in Chromium ${results.chromium?.version}`,
      timeTable(results.chromium?.jobs ?? {}),
      'From a File. Only wasm decodes in workers.',
    ),
    ...section(
      "Longest task on the page's thread in Chromium, ms",
      table(
        ['Job', ...CHROMIUM_ENGINES],
        Object.entries(results.chromium?.jobs ?? {}).map(([job, cells]) => [
          job,
          ...CHROMIUM_ENGINES.map(engine => cells[engine]?.longestTaskMs.toFixed(0) ?? ''),
        ]),
      ),
    ),
    ...section(
      'First read of small-files in a new process',
      table(['Engine', 'Median ms'], figureRows(results.firstFolderMs)),
      'Once the engine is imported.',
    ),
    ...section(
      'First read of a new process',
      table(['Engine', 'Median ms'], figureRows(results.firstReadMs)),
      'From the start of the import to the rows of the 10 kB file.',
    ),
    ...section('Generated orders through `createWriter`', streamTable(results)),
    ...section(
      'Opening and filtering a folder, with 256 descriptors',
      table(['Files', 'Median ms', 'Microseconds a file', 'Peak resident MB'], manyFiles),
    ),
    ...section(
      'Ten times the size',
      table(['File', 'Write, ms', 'Peak MB', '`batches()`, ms', 'Peak MB'], scale),
      'Native, once, in a new process.',
    ),
    ...section('`batches()` through events-all', table(['Back end', 'Peak resident MB'], batches)),
    ...section(
      'Longest event-loop stall in native `readTable`, ms',
      table(['Job', 'First read of a process', 'Later reads'], stalls),
    ),
    ...section('Kernels, millions a second', kernelTable(results), 'One job at a time, output allocation included.'),
    ...section('Failures', bullets(results.failures)),
  ]
    .filter(Boolean)
    .join('\n\n')
}
