// The engine of the command that serves this page.
import type { JobTask } from '../ui/job.js'
import { errorOf } from './failure.js'
import { readFrames } from './frames.js'
import { type Engine, type Overview, type Task, UNCONFIRMED } from './protocol.js'

const STOPPED = 'The marquetry view command has stopped. Start it again, and open the address that it prints.'

async function call<Result>(request: object, task: Task): Promise<Result> {
  const { signal } = task
  try {
    const response = await fetch('../ask', { method: 'POST', body: JSON.stringify(request), signal })
    // Another run of the command, on the same port, does not know this page's path.
    if (response.status === 404) throw errorOf({ message: STOPPED })
    if (!response.ok || !response.body) throw errorOf({ message: await response.text() })
    for await (const frame of readFrames(response.body)) {
      if (frame instanceof Uint8Array) await task.onBytes?.(frame)
      else if ('progress' in frame) task.onProgress?.(frame.progress)
      else if ('failure' in frame) throw errorOf(frame.failure)
      else return frame.result as Result
    }
  } catch (error) {
    // `fetch` reports a broken connection as a TypeError.
    if (!(error instanceof TypeError)) throw error
  }
  throw errorOf({ message: STOPPED })
}

export async function openServed(task: JobTask): Promise<Engine> {
  const open = (isConfirmed: boolean): Promise<{ session: number; overview: Overview }> =>
    call({ name: 'open', isConfirmed }, task)
  const { session, overview } = await open(false).catch(async error => {
    if (error.code !== UNCONFIRMED) throw error
    await task.confirm(error.message, 'Download')
    return open(true)
  })
  return { overview, ask: (name, question, asking) => call({ session, name, question }, asking), close() {} }
}
