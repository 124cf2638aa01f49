import { describeKernels } from './suite.js'
import { gzip } from './suites/gzip.js'

await describeKernels('native', { gzip })
