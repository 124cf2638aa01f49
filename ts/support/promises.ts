/** As `Promise.all`, but a failure waits for the rest, and is always the first in order. */
export async function settleAll<T>(promises: (T | Promise<T>)[]): Promise<T[]> {
  try {
    return promises.length === 1 ? [await promises[0]] : await Promise.all(promises)
  } catch {
    const results = await Promise.allSettled(promises)
    throw results.find(result => result.status === 'rejected')?.reason
  }
}

export function ignore(): void {}
