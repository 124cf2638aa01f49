// The figures of `bench:queries` as Markdown.
import { markdownTable } from '../conversions.js'
import type { Cell } from './cell.js'
import { GROWTH } from './questions.js'
import type { Engine } from './work.js'

export const OURS: Engine[] = ['native', 'wasm', 'ts']

export interface Line {
  job: string
  cells: Partial<Record<Engine, Cell>>
}

const cellOf = ({ cells }: Line, engine: Engine): Cell => cells[engine] as Cell

const geometricMean = (values: number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)

const shownTime = ({ medianMs, samples }: Cell): string =>
  `${medianMs.toFixed(medianMs < 100 ? 1 : 0)}${samples === 1 ? '*' : ''}`

function print(title: string, header: string[], rows: string[][]): void {
  if (rows.length > 0) console.log(`### ${title}\n\n${markdownTable(header, rows)}\n`)
}

function printTimes(part: string, lines: Line[], engines: Engine[]): void {
  const peers = engines.filter(engine => !OURS.includes(engine))
  const compared = peers.length > 0 ? engines.filter(engine => OURS.includes(engine)) : []
  const ratioOf = (line: Line, engine: Engine): number =>
    Math.min(...peers.map(peer => cellOf(line, peer).medianMs)) / cellOf(line, engine).medianMs
  const rows = lines.map(line => [
    line.job,
    ...engines.map(engine => shownTime(cellOf(line, engine))),
    ...compared.map(engine => ratioOf(line, engine).toFixed(2)),
  ])
  const means = compared.map(engine => geometricMean(lines.map(line => ratioOf(line, engine))).toFixed(2))
  if (part === 'questions' && means.length > 0) rows.push(['Geometric mean', ...engines.map(() => ''), ...means])
  print(`Median milliseconds: ${part}`, ['Job', ...engines, ...compared.map(engine => `${engine}, ratio`)], rows)
}

function printGrowth(lines: Line[], engines: Engine[]): void {
  const steps = Object.keys(GROWTH).map(name => lines.find(({ job }) => job === name))
  const rows = ['Rows', 'Groups'].flatMap((what, step) => {
    const [small, large] = steps.slice(step)
    if (!small || !large) return []
    const factors = (measure: 'medianMs' | 'peakMB'): string[] =>
      engines.map(engine => (cellOf(large, engine)[measure] / cellOf(small, engine)[measure]).toFixed(1))
    return [
      [`${what}, time`, ...factors('medianMs')],
      [`${what}, memory`, ...factors('peakMB')],
    ]
  })
  print('Factor of growth', ['Ten times the', ...engines], rows)
}

export function report(part: string, lines: Line[], engines: Engine[]): void {
  printTimes(part, lines, engines)
  const peaks = lines.map(line => [line.job, ...engines.map(engine => cellOf(line, engine).peakMB.toFixed(0))])
  print(`Peak resident MB: ${part}`, ['Job', ...engines], peaks)
  printGrowth(lines, engines)
}
