// WASM against TypeScript, on the start of the open file.

import { showCount } from '../display/text.js'
import { type FileMetadata, openParquet, type ParquetFile, type Source } from '../index.js'
import { sum } from '../support/sum.js'
import { element, panel } from './dom.js'
import { messageOf } from './errors.js'

const MAX_COLUMNS = 64
const MAX_CELLS = 8_000_000
const MAX_BYTES = 32_000_000
const RUNS = 3
const LANES = [
  { backend: 'wasm', label: 'WASM' },
  { backend: 'ts', label: 'TypeScript' },
] as const

interface Course {
  columns: number[]
  limit: number
}

/** Judges the size of a row by the first row group that has any. */
function courseOf({ schema, rowGroups, numRows }: FileMetadata): Course {
  const fields = schema.fields.slice(0, MAX_COLUMNS)
  const names = new Set(fields.map(field => field.name))
  const group = rowGroups.find(({ numRows }) => numRows > 0)
  const bytes = sum(group?.columns ?? [], chunk => (names.has(chunk.path[0]) ? chunk.uncompressedBytes : 0))
  const affordable = Math.min(MAX_CELLS / fields.length, (MAX_BYTES / bytes) * (group?.numRows ?? 1))
  return { columns: [...fields.keys()], limit: Math.min(Math.ceil(affordable), numRows) }
}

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

function results(times: number[], { columns, limit }: Course, { numRows, schema }: FileMetadata): HTMLElement[] {
  const part = (count: number, total: number): string =>
    count < total ? `the first ${showCount(count)} of ${showCount(total)}` : `all ${showCount(total)}`
  const lanes = LANES.map(({ label }, lane) => {
    const bar = element('i')
    bar.style.width = `${(100 * times[lane]) / Math.max(...times)}%`
    const time = element('b', {}, `${times[lane].toFixed(1)} ms`)
    return element('div', { class: 'lane' }, element('span', {}, label), element('span', {}, bar), time)
  })
  const what = `Reading ${part(limit, numRows)} rows and ${part(columns.length, schema.fields.length)} columns into a table`
  const how = `one thread, best of ${RUNS} after a warm-up. Copying the bytes is timed; the network and making row objects are not.`
  return [...lanes, element('p', { class: 'quiet' }, `${what}: ${how}`)]
}

export function racePanel(source: Source, metadata: FileMetadata, closed: AbortSignal): HTMLElement {
  const button = element('button', { type: 'button', class: 'primary' }, 'Start')
  const note = (text: string, kind = 'quiet'): HTMLElement => element('p', { class: kind }, text)
  const outcome = element('div', { role: 'status' }, note('Time WASM against TypeScript on this file.'))
  button.disabled = metadata.numRows === 0
  button.addEventListener('click', async () => {
    button.disabled = true
    outcome.replaceChildren(note('Racing…'))
    try {
      const course = courseOf(metadata)
      outcome.replaceChildren(...results(await race(source, course, closed), course, metadata))
    } catch (error) {
      outcome.replaceChildren(note(messageOf(error), 'fault'))
    }
    button.disabled = false
  })
  return panel('race', 'Race', [button], outcome)
}
