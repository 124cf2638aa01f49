// Times every kernel job on one set of kernels, one job at a time.
import { loadKernels } from '../test/support/backends.js'
import type { Backend } from '../ts/backend/backend.js'
import { runChecksum } from './checksum.js'
import { KERNEL_JOBS } from './kernel-jobs.js'
import { time } from './timing.js'

export interface KernelCell {
  kernel: string
  unit: string
  perSecond: number
  checksum: number
}

const request: { kernels: keyof typeof loadKernels; dataFolder: string; seconds: number } = JSON.parse(process.argv[2])
const backend: Backend = await loadKernels[request.kernels]()
const cells: KernelCell[] = []
for (const [kernel, makeJob] of Object.entries(KERNEL_JOBS)) {
  const { job, amount, unit } = makeJob(request.dataFolder)
  const decode = () => backend.decode(job)
  const sum = runChecksum(await decode())
  const { medianMs } = await time(decode, { seconds: request.seconds, minSamples: 5 })
  cells.push({ kernel, unit, perSecond: (amount / medianMs) * 1000, checksum: sum })
}
console.log(JSON.stringify(cells))
