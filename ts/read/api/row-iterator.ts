/** Rows that are ready, from a read that may be stopped between any two of them. */
export interface RowBlock<T> {
  rows: T[]
  isStopped(): boolean
  throwIfStopped(): void
}

/**
 * The rows of a read, one by one. A generator spends several promises on each `yield`, so a row that is ready passes
 * it by. Every other call goes through the generator, which keeps calls in order and closes the read at the end.
 */
export function rowIterator<T>(start: () => Promise<AsyncIterable<RowBlock<T>>>): AsyncGenerator<T> {
  let block: RowBlock<T> | undefined
  let at = 0
  let pendingCalls = 0

  const generator: AsyncGenerator<T> = (async function* () {
    try {
      for await (block of await start()) {
        for (at = 0; at < block.rows.length; ) {
          block.throwIfStopped()
          yield block.rows[at++]
        }
      }
    } finally {
      block = undefined
    }
  })()

  for (const name of ['next', 'return', 'throw'] as const) {
    const call = generator[name].bind(generator)
    generator[name] = async (argument?: unknown) => {
      pendingCalls++
      try {
        return await call(argument)
      } finally {
        pendingCalls--
      }
    }
  }
  const { next } = generator
  generator.next = () =>
    block && pendingCalls === 0 && at < block.rows.length && !block.isStopped()
      ? Promise.resolve({ value: block.rows[at++], done: false })
      : next()
  return generator
}
