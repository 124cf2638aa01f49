// An engine in the page itself, for a file that was picked or a URL that was pasted.
import { openParquet } from '../../index.js'
import { openEngine } from './engine.js'
import { errorOf } from './failure.js'
import type { Engine } from './protocol.js'

const REWRITTEN = 'The file has been changed, moved or deleted since it was chosen. Choose it again.'

/** A browser refuses to read a file that has changed, and its own message blames permissions. */
async function explained(source: File | URL, error: unknown): Promise<never> {
  if (source instanceof File)
    await source
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(errorOf({ message: REWRITTEN })))
  throw error
}

/** `signal` stays the default of the file's reads, so nothing may abort it once the file is open. */
export async function openInPage(source: File | URL, name: string, signal: AbortSignal): Promise<Engine> {
  const fail = (error: unknown): Promise<never> => explained(source, error)
  const engine = await openEngine(await openParquet(source, { signal }).catch(fail), name)
  return { ...engine, ask: (call, question, task) => engine.ask(call, question, task).catch(fail) }
}
