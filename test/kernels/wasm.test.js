import { describeKernels } from './suite.js'

await describeKernels('wasm')
