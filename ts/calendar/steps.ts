/**
 * The integers after `low`, up to and with `high`, at which a step function has a new value.
 * It must not come back to an earlier value within the range.
 */
export function stepsBetween(valueAt: (at: number) => number, low: number, high: number): number[] {
  if (valueAt(low) === valueAt(high)) return []
  if (high - low === 1) return [high]
  const middle = low + Math.floor((high - low) / 2)
  return [...stepsBetween(valueAt, low, middle), ...stepsBetween(valueAt, middle, high)]
}
