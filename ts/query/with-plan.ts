import type { Scannable } from '../read/scan/parts.js'

/** The same source, with another choice of what to read. */
export function withPlan(source: Scannable, plan: Scannable['plan']): Scannable {
  const { name, columns, footer, closed } = source
  return {
    name,
    columns,
    footer,
    closed,
    get rowGroupCount() {
      return source.rowGroupCount
    },
    plan,
  }
}
