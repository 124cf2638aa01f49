// Standard output, with backpressure.

const FLUSH_LENGTH = 2 ** 16

// Each write's callback gets the error too; an event without a listener would crash the process.
process.stdout.on('error', () => {})

/** Windows can report it as EOF. */
export const isClosedPipe = (error: unknown): boolean =>
  error instanceof Error &&
  (['EPIPE', 'EOF'].includes((error as NodeJS.ErrnoException).code ?? '') || isClosedPipe(error.cause))

export function write(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(text, error => (error ? reject(error) : resolve())))
}

/** Takes more lines only once the reader has taken the earlier ones. */
export async function print(lines: Iterable<string>): Promise<void> {
  let pending = ''
  for (const line of lines) {
    pending += `${line}\n`
    if (pending.length < FLUSH_LENGTH) continue
    await write(pending)
    pending = ''
  }
  if (pending) await write(pending)
}
