import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { ENGINES, type EngineName } from './engines/index.js'
import { JOB_GROUPS, JOBS } from './jobs.js'
import { inBench } from './processes.js'

const JOB_NAMES = [
  ...JOBS.map(job => job.name),
  'batches',
  'stream',
  'floors',
  'loops',
  'first-read',
  'first-folder',
  'many-files',
  'scale',
  'stalls',
  'kernels',
  'chromium',
]

const USAGE = `npm run bench -- [options]

  --jobs A,B        ${JOB_NAMES.join(', ')},
                    or a group: ${Object.keys(JOB_GROUPS).join(', ')}
                    floors are those of the reads that are named
                    chromium runs the kernels there, and the column jobs that are named, or else all that fit a page
  --engines A,B     ${ENGINES.join(', ')}
  --data DIR        where the tables are, or are to be made (.cache/bench-data)
  --seconds N       how long to time each cell (1.5)
  --checked-rows N  how many evenly spaced rows of each result go into its checksum (10000)
  --docs            draws the ratios of the run in docs/benchmark.svg`

export interface Options {
  jobs: string[]
  engines: EngineName[]
  dataFolder: string
  seconds: number
  checkedRows: number
  writesDocs: boolean
}

function refuse(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`)
  process.exit(2)
}

function choose<Name extends string>(asked: string[] | undefined, names: Name[]): Name[] {
  const unknown = asked?.find(name => !names.includes(name as Name))
  if (unknown !== undefined) refuse(`There is no job or engine "${unknown}".`)
  return names.filter(name => asked?.includes(name) ?? true)
}

const positive = (text: string): number =>
  Number(text) > 0 ? Number(text) : refuse(`"${text}" is no positive number.`)

function parseFlags() {
  const text = { type: 'string' } as const
  try {
    const options = { jobs: text, engines: text, data: text, seconds: text, 'checked-rows': text }
    return parseArgs({ options: { ...options, docs: { type: 'boolean' } } }).values
  } catch (error) {
    return refuse((error as Error).message)
  }
}

export function parseOptions(): Options {
  const flags = parseFlags()
  const jobs = flags.jobs?.split(',').flatMap(name => JOB_GROUPS[name as keyof typeof JOB_GROUPS] ?? name)
  return {
    jobs: choose(jobs, JOB_NAMES),
    engines: choose(flags.engines?.split(','), ENGINES),
    dataFolder: flags.data ? resolve(process.env.INIT_CWD ?? '.', flags.data) : inBench('../.cache/bench-data'),
    seconds: positive(flags.seconds ?? '1.5'),
    checkedRows: Math.ceil(positive(flags['checked-rows'] ?? '10000')),
    writesDocs: flags.docs ?? false,
  }
}
