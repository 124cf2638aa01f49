import type { Field } from '../../format/fields.js'
import type { RowGroupPlan } from '../../plan/plan.js'
import type { ResolvedOptions } from '../../read/file/options.js'
import type { Part } from '../../read/scan/parts.js'

/** The work that a question is spared, beyond what its filter rules out. */
export interface Savings {
  rule: 'order' | 'footer'
  spares(plan: RowGroupPlan): boolean
  /** If only the first rows are wanted, the file's fields by which they are found. */
  keysIn?(part: Part): Field[]
}

export interface Question {
  /** Of the scan that answers it. */
  fields: Field[]
  options: ResolvedOptions
  savingsIn?(parts: Part[]): Promise<Savings>
}
