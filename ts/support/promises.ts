/** As `Promise.all`, but a failure waits for the rest, and is always the first in order. */
export async function settleAll<T>(promises: (T | Promise<T>)[]): Promise<T[]> {
  if (promises.length === 1) return [await promises[0]]
  const results = await Promise.allSettled(promises)
  return results.map(result => {
    if (result.status === 'rejected') throw result.reason
    return result.value
  })
}

/** The result of work that is done at once where it can be, since a promise costs more than small work does. */
export type Soon<T> = T | Promise<T>

const isPending = (value: unknown): boolean => value instanceof Promise

/** As `settleAll`, but at once if nothing is pending. */
export const allSoon = <T>(values: Soon<T>[]): Soon<T[]> =>
  values.some(isPending) ? settleAll(values) : (values as T[])

export function ignore(): void {}
