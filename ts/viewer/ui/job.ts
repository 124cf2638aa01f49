// Long work: it asks before a large download, shows its progress, and can be cancelled.
import { showSize } from '../../display/text.js'
import type { Task } from '../engine/protocol.js'
import { button, element } from './dom.js'

const LARGE_DOWNLOAD_BYTES = 20_000_000

export interface JobTask extends Task {
  /** Resolves if the user presses `answer`, which a stray Enter does not do. Otherwise the job is cancelled. */
  confirm(question: string, answer: string): Promise<void>
}

interface Work<Result> {
  /** Such as "Sorting". */
  label: string
  /** The bytes that it would fetch over the network. */
  cost?(task: Task): Promise<number>
  run(task: JobTask): Promise<Result>
}

export class Job {
  readonly element = element('div', { class: 'job', role: 'status' })
  #running: AbortController | undefined

  constructor() {
    this.element.addEventListener('keydown', event => {
      if (event.key !== 'Escape') return
      event.stopPropagation()
      this.cancel()
    })
  }

  cancel(): void {
    this.#running?.abort()
    this.#running = undefined
    this.element.replaceChildren()
  }

  /** Takes the place of any earlier work. Resolves to undefined if it is cancelled or declined. */
  async start<Result>({ label, cost, run }: Work<Result>): Promise<Result | undefined> {
    this.cancel()
    const running = new AbortController()
    this.#running = running
    const { signal } = running
    const bar = element('progress', { 'aria-label': label })
    const showProgress = (): void => void this.#show('working', element('span', {}, `${label}…`), bar)
    const task: JobTask = {
      signal,
      onProgress: share => bar.setAttribute('value', String(share)),
      confirm: (question, answer) => this.#ask(question, answer, 'cancel', signal).then(showProgress),
    }
    try {
      showProgress()
      const bytes = (await cost?.(task)) ?? 0
      signal.throwIfAborted()
      if (bytes > LARGE_DOWNLOAD_BYTES) {
        await this.#ask(`${label} may download up to ${showSize(bytes)}.`, 'Download', 'answer', signal)
        showProgress()
      }
      const result = await run(task)
      return signal.aborted ? undefined : result
    } catch (error) {
      if (signal.aborted) return undefined
      throw error
    } finally {
      if (this.#running === running) {
        this.#running = undefined
        this.element.replaceChildren()
      }
    }
  }

  #show(kind: string, ...content: HTMLElement[]): HTMLElement {
    const cancel = button('Cancel', () => this.cancel())
    this.element.replaceChildren(element('div', { class: kind }, ...content, cancel))
    return cancel
  }

  async #ask(question: string, answer: string, focus: 'answer' | 'cancel', signal: AbortSignal): Promise<void> {
    const focused = document.activeElement as HTMLElement | null
    await new Promise<void>(resolve => {
      const agree = button(answer, resolve, { class: 'primary' })
      signal.addEventListener('abort', () => resolve())
      const cancel = this.#show('asking', element('span', {}, question), agree)
      const preferred = focus === 'answer' ? agree : cancel
      preferred.focus()
    })
    focused?.focus()
    signal.throwIfAborted()
  }
}
