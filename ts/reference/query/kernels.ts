import { Fault, KernelFault } from '../../backend/contract.js'
import type { QueryKernels } from '../../backend/query-contract.js'
import { inTurn } from '../../support/turns.js'
import { gather } from './gather.js'
import { group } from './group.js'
import { search } from './search.js'
import { sort } from './sort.js'

/** Engines report an allocation that failed as a RangeError. */
function throwAsFault(error: unknown): never {
  throw error instanceof RangeError ? new KernelFault(Fault.OUT_OF_MEMORY) : error
}

export const referenceQueries: QueryKernels = {
  gather: ({ pieces, rows }) => inTurn(() => gather(pieces, rows)).catch(throwAsFault),
  group: job => group(job).catch(throwAsFault),
  sort: job => sort(job).catch(throwAsFault),
  search: job => search(job).catch(throwAsFault),
}
