// Delta and Iceberg tables beside deltalake and pyiceberg: npm run bench:tables [-- --seconds N]
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { preparePython } from '../../scripts/python.mjs'
import { markdownTable, printTable } from '../conversions.js'
import { inBench, runScript } from '../processes.js'
import type { Measured, Request } from './cell.js'

const FOLDER = inBench('../.cache/bench-tables')
const PEERS = { delta: 'deltalake', iceberg: 'pyiceberg' } as const
const QUESTIONS = { 'Every row': undefined, 'One partition': { shop: 7 }, 'One id': { id: 1_234_567 } }
const LOGS = [
  ['Delta, 40 commits', 'delta', 'delta_log'],
  ['Delta, a checkpoint', 'delta', 'delta_checkpoint'],
  ['Iceberg, 40 manifests', 'iceberg', 'iceberg_log'],
] as const
const FILE_COUNTS = [1000, 10_000, 100_000]

const { values } = parseArgs({ options: { seconds: { type: 'string', default: '3' } } })
const schedule = { seconds: Number(values.seconds), minSamples: 3 }

/** Written by the first run. Iceberg records where a table is, so a mark tells that it is whole, and not a rename. */
function cachedTable(kind: string, ...sizes: number[]): string {
  const folder = `${FOLDER}/${[kind, ...sizes].join('-')}`
  if (existsSync(`${folder}.done`)) return folder
  console.error(`Writing ${folder}`)
  runScript('tables/make.py', { folder, kind, sizes } as object)
  writeFileSync(`${folder}.done`, '')
  return folder
}

const measure = (script: string, request: Omit<Request, keyof typeof schedule>): Measured =>
  runScript(`tables/${script}`, { ...request, ...schedule } as object)

function compare(format: Request['format'], question: string, filter: Request['filter']): string[] {
  const request = { folder: cachedTable(format), format, filter }
  const [ours, theirs] = ['cell.ts', 'peer.py'].map(script => measure(script, request))
  if (ours.rows === 0 || ours.rows !== theirs.rows || ours.idSum !== theirs.idSum)
    throw new Error(`${question} gave ${JSON.stringify(ours)}, and with ${PEERS[format]} ${JSON.stringify(theirs)}.`)
  const ratios = [theirs.ms / ours.ms, theirs.cpuMs / ours.cpuMs].map(ratio => `${ratio.toFixed(1)}×`)
  return [question, PEERS[format], ours.ms.toFixed(1), theirs.ms.toFixed(1), ...ratios]
}

function opening(format: Request['format'], kind: string, fileCount: number): string {
  const { ms, files } = measure('cell.ts', { folder: cachedTable(kind, fileCount), format, onlyPlans: true })
  if (files !== fileCount) throw new Error(`${kind} has ${files} files, not ${fileCount}.`)
  return ms.toFixed(1)
}

mkdirSync(FOLDER, { recursive: true })
preparePython(inBench('tables/requirements.txt'))
const comparisons = (['delta', 'iceberg'] as const).flatMap(format =>
  Object.entries(QUESTIONS).map(([question, filter]) => compare(format, question, filter)),
)
console.log(`${markdownTable(['Read', 'Peer', 'Ours, ms', 'Theirs, ms', 'Faster', 'Less CPU'], comparisons)}\n`)
printTable(
  ['Open and rule out every file, ms', ...FILE_COUNTS.map(count => `${count.toLocaleString('en')} files`)],
  LOGS.map(([name, format, kind]) => [name, ...FILE_COUNTS.map(count => opening(format, kind, count))]),
)
