// Passes a question of the page to its engine, and streams the answer back.
import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { frameOf } from '../../viewer/engine/frames.js'
import type { Calls, Question, Task } from '../../viewer/engine/protocol.js'
import type { Sessions } from './sessions.js'

export const MAX_QUESTION_BYTES = 2 ** 22

type Asked =
  { name: 'open'; isConfirmed?: boolean } | { name: keyof Calls; session: number; question: Question<keyof Calls> }

export async function sendAnswer(
  sessions: Sessions,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const hungUp = new AbortController()
  const { signal } = hungUp
  response.once('close', () => response.writableEnded || hungUp.abort())
  response.setHeader('content-type', 'application/octet-stream')
  let percent = 0
  const task: Task = {
    signal,
    onProgress(progress) {
      // Work that others wait for goes on after this answer has ended.
      if (Math.floor(100 * progress) !== percent && !response.writableEnded) response.write(frameOf({ progress }))
      percent = Math.floor(100 * progress)
    },
    async onBytes(bytes) {
      if (!response.write(frameOf(bytes))) await once(response, 'drain', { signal })
    },
  }
  try {
    const asked = (await json(request)) as Asked
    const result = await (asked.name === 'open'
      ? sessions.open(signal, asked.isConfirmed === true)
      : sessions.engineOf(asked.session).ask(asked.name, asked.question, task))
    response.end(frameOf({ result }))
  } catch (error) {
    response.end(frameOf({ failure: sessions.failureOf(error) }))
  }
}
