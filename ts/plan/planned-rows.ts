import type { RowGroupPlan } from './plan.js'

export function plannedRowCount({ start, end, cuts = [start, end] }: RowGroupPlan): number {
  return cuts.reduce((count, cut, index) => (index % 2 === 0 ? count - cut : count + cut), 0)
}
