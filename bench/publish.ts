// Runs one benchmark, and puts what it prints in its section of docs/benchmark-results.md.
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { MACHINE } from './conversions.js'
import { inBench } from './processes.js'

const PAGE = inBench('../docs/benchmark-results.md')

const BENCHMARKS = new Map([
  ['files', { title: 'Reads and writes', script: 'main.ts', flags: ['--docs'] }],
  ['queries', { title: 'Questions', script: 'queries/main.ts', flags: [] }],
  ['convert', { title: 'Conversions', script: 'convert.ts', flags: [] }],
  ['tables', { title: 'Tables', script: 'tables/main.ts', flags: [] }],
  ['formats', { title: 'Formats', script: 'formats.ts', flags: ['--docs'] }],
])

const [name, ...flags] = process.argv.slice(2)
const benchmark = BENCHMARKS.get(name)
if (!benchmark) {
  console.error(`npm run bench:publish -- ${[...BENCHMARKS.keys()].join('|')} [the options of that benchmark]`)
  process.exit(2)
}

const printed = execFileSync(process.execPath, ['--import', 'tsx', benchmark.script, ...benchmark.flags, ...flags], {
  cwd: inBench('.'),
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
})
const shownFlags = flags.filter((flag, index) => flag !== '--data' && flags[index - 1] !== '--data')
const heading = `## ${benchmark.title}\n`
const section = `${heading}\n\`npm run bench:publish -- ${[name, ...shownFlags].join(' ')}\` on ${MACHINE}.\n\n${printed.trim()}\n\n`
const sections = readFileSync(PAGE, 'utf8').split(/^(?=## )/m)
writeFileSync(PAGE, sections.map(old => (old.startsWith(heading) ? section : old)).join(''))
execFileSync('npx', ['biome', 'format', '--write', PAGE], { cwd: inBench('..'), stdio: ['ignore', 2, 2] })
