// Sorted rows beyond those that the engine holds take a scan, which is a job: it asks before a large download.
import { errorOf, failureOf } from '../engine/failure.js'
import { type Engine, NOT_SOUGHT, type Query, STRETCH_ROWS } from '../engine/protocol.js'
import { Job } from '../ui/job.js'

const CANCELLED = 'Finding these rows was cancelled. Scroll away and back to try again.'

interface Search {
  key: string
  /** Of the questions that wait for it. */
  signals: AbortSignal[]
  isFound: Promise<boolean>
}

export class Seeker {
  readonly job = new Job()
  /** Answers for any row of a sorted result. */
  readonly engine: Engine
  readonly #plain: Engine
  #search: Search | undefined

  constructor(plain: Engine) {
    this.#plain = plain
    const ask: Engine['ask'] = (name, question, task) =>
      plain.ask(name, question, task).catch(async error => {
        if (failureOf(error).code !== NOT_SOUGHT) throw error
        const { query, start = 0, row = start } = question as { query: Query; start?: number; row?: number }
        await this.#seek(query, row, task.signal)
        return ask(name, question, task)
      })
    this.engine = { ...plain, ask }
  }

  /** One search runs at a time. Another takes its place only if nothing waits for it any more. */
  async #seek(query: Query, row: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    const key = JSON.stringify([query, Math.floor(row / STRETCH_ROWS)])
    let search = this.#search
    if (!search || (search.key !== key && search.signals.every(({ aborted }) => aborted))) {
      search = { key, signals: [], isFound: this.#find(query, row) }
      this.#search = search
    }
    if (search.key === key) search.signals.push(signal)
    const isFound = await search.isFound.finally(() => {
      if (this.#search === search) this.#search = undefined
    })
    if (search.key === key && !isFound) throw errorOf({ message: CANCELLED })
  }

  async #find(query: Query, row: number): Promise<boolean> {
    const answer = await this.job.start({
      label: 'Finding these sorted rows',
      cost: task => this.#plain.ask('seekCost', { query, row }, task),
      run: task => this.#plain.ask('seek', { query, row }, task),
    })
    return answer !== undefined
  }
}
