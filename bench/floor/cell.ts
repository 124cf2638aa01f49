// Measures the floor of one job, on as many threads as the process may use.
import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'
import type { CellRequest } from '../cell.js'
import { inBench } from '../processes.js'
import { describeWork } from './work.js'

const { job, path, seconds }: CellRequest = JSON.parse(process.argv[2])
const input = `${seconds} ${availableParallelism()} ${await describeWork(path, job)}`
console.log(execFileSync(inBench('../.cache/bench-floor/floor'), { input, encoding: 'utf8' }))
