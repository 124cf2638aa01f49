// Windows refuses to replace a file that is open, to move a folder with an open file in it, and to look at a file that was
// deleted while it is open. Other readers, indexers and virus scanners cause all three, mostly for moments.

/** Windows has the same codes for a lack of permission. */
export const mayBeInUse = (error: unknown): boolean =>
  process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '')

/** Gives a function like `call` that tries again, for up to `milliseconds`, while its file may be in use. */
export function retrying<Call extends (...args: never[]) => Promise<unknown>>(call: Call, milliseconds = 2000): Call {
  if (process.platform !== 'win32') return call
  return (async (...args) => {
    const deadline = performance.now() + milliseconds
    for (let attempt = 1; ; attempt++) {
      try {
        return await call(...args)
      } catch (error) {
        if (!mayBeInUse(error) || performance.now() > deadline) throw error
      }
      await new Promise(resolve => setTimeout(resolve, Math.random() * Math.min(2 ** attempt, 100)))
    }
  }) as Call
}
