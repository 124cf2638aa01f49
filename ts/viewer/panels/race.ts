// WASM against TypeScript, on the start of the open file.
import { showCount } from '../../display/text.js'
import { openParquet, type ParquetFile, type Source } from '../../index.js'
import { messageOf } from '../engine/failure.js'
import type { Overview } from '../engine/protocol.js'
import { button, element, panel } from '../ui/dom.js'
import { Job } from '../ui/job.js'

const RUNS = 3
const LANES = [
  { backend: 'wasm', label: 'WASM' },
  { backend: 'ts', label: 'TypeScript' },
] as const

type Course = NonNullable<Overview['course']>

/** Fetches each range once, so that the network is timed only in the warm-up. */
async function openRemembering(source: Source, signal: AbortSignal): Promise<ParquetFile> {
  const kept = new Map<string | null, { body: ArrayBuffer; head: ResponseInit }>()
  let isOpen = false
  const remembering = async (url: string, init: RequestInit): Promise<Response> => {
    const range = new Headers(init.headers).get('range')
    let answer = kept.get(range)
    if (!answer) {
      const response = await fetch(url, init)
      // Opening may ask for the whole file only to learn its size.
      if (!isOpen || response.status !== 206) return response
      answer = { body: await response.arrayBuffer(), head: { status: response.status, headers: response.headers } }
      kept.set(range, answer)
    }
    return new Response(answer.body, answer.head)
  }
  const file = await openParquet(source, { fetch: remembering, threads: 1, signal })
  isOpen = true
  return file
}

/** The best milliseconds of each lane. They take turns, so that a busy moment does not fall on one alone. */
async function race(source: Source, course: Course, signal: AbortSignal): Promise<number[]> {
  const file = await openRemembering(source, signal)
  const best = LANES.map(() => Infinity)
  try {
    for (let run = 0; run <= RUNS; run++) {
      for (const [lane, { backend }] of LANES.entries()) {
        const start = performance.now()
        await file.read({ ...course, backend })
        if (run > 0) best[lane] = Math.min(best[lane], performance.now() - start)
      }
    }
    return best
  } finally {
    await file.close()
  }
}

function results(times: number[], { columns, limit }: Course, { rowCount, fields }: Overview): HTMLElement[] {
  const part = (count: number, total: number): string =>
    count < total ? `the first ${showCount(count)} of ${showCount(total)}` : `all ${showCount(total)}`
  const lanes = LANES.map(({ label }, lane) => {
    const bar = element('i')
    bar.style.width = `${(100 * times[lane]) / Math.max(...times)}%`
    const time = element('b', {}, `${times[lane].toFixed(1)} ms`)
    return element('div', { class: 'lane' }, element('span', {}, label), element('span', {}, bar), time)
  })
  const what = `Reading ${part(limit, rowCount)} rows and ${part(columns.length, fields.length)} columns into a table`
  const how = `one thread, best of ${RUNS} after a warm-up. Copying the bytes is timed; the network and making row objects are not.`
  return [...lanes, element('p', { class: 'quiet' }, `${what}: ${how}`)]
}

export function racePanel(source: Source, overview: Overview, closed: AbortSignal): HTMLElement {
  const course = overview.course as Course
  const job = new Job()
  const outcome = element('div', { role: 'status' })
  async function start(): Promise<void> {
    outcome.replaceChildren()
    try {
      const times = await job.start({ label: 'Racing', run: ({ signal }) => race(source, course, signal) })
      if (times) outcome.replaceChildren(...results(times, course, overview))
    } catch (error) {
      outcome.replaceChildren(element('p', { class: 'fault' }, messageOf(error)))
    }
  }
  closed.addEventListener('abort', () => job.cancel())
  const about = element(
    'p',
    { class: 'quiet' },
    'Time WASM against TypeScript in this browser, on up to about 32 MB of this file.',
  )
  const body = [about, button('Start', start, { class: 'primary' }), job.element, outcome]
  return element('div', { class: 'page' }, panel('race', 'Race', ...body))
}
