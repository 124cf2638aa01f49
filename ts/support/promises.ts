/** As `Promise.all`, but a failure waits for the rest, and is always the first in order. */
export async function settleAll<T>(promises: (T | Promise<T>)[]): Promise<T[]> {
  if (promises.length === 1) return [await promises[0]]
  const results = await Promise.allSettled(promises)
  return results.map(result => {
    if (result.status === 'rejected') throw result.reason
    return result.value
  })
}

export function ignore(): void {}
