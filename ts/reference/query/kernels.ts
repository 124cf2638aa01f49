import type { QueryKernels } from '../../backend/query-contract.js'
import { inTurn } from '../../support/turns.js'
import { gather } from './gather.js'
import { group } from './group.js'
import { search } from './search.js'
import { sort } from './sort.js'

export const referenceQueries: QueryKernels = {
  gather: ({ pieces, rows }) => inTurn(() => gather(pieces, rows)),
  group,
  sort,
  search,
}
