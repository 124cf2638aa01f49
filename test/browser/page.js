// Runs in the page, or in a worker of the page's own. Tests call these functions by name.
import * as marquetry from '/dist/index.js'
import { notate } from '/notation.js'

const workers = { started: 0, ended: 0, done: [], faults: 0, sentBytes: 0 }
const violations = new Set()
let sabotage

addEventListener('securitypolicyviolation', event => violations.add(event.blockedURI))

const PlainWorker = Worker
globalThis.Worker = class extends PlainWorker {
  #kinds = []

  constructor(url, options) {
    if (sabotage === 'throws') throw new Error('No workers here.')
    const script = { crashes: 'throw 1', dies: 'postMessage({ kind: "ready" }); onmessage = () => { throw 1 }' }[
      sabotage
    ]
    super(script ? URL.createObjectURL(new Blob([script])) : url, options)
    workers.started++
    this.addEventListener('message', ({ data }) => {
      const kind = data.kind !== 'ready' && this.#kinds.shift()
      if (data.kind === 'done') workers.done.push(kind)
      if (data.kind === 'fault') workers.faults++
    })
  }

  postMessage(task, transfer) {
    this.#kinds.push(task.kind)
    for (const buffer of transfer) workers.sentBytes += buffer.byteLength
    super.postMessage(task, transfer)
  }

  terminate() {
    workers.ended++
    super.terminate()
  }
}

const blobOf = async url => (await fetch(url)).blob()
const SOURCES = { url: url => url, blob: blobOf, blobUrl: async url => URL.createObjectURL(await blobOf(url)) }
let file

const actions = {
  configure: marquetry.configure,
  backends: marquetry.backends,
  workers: () => workers,
  violations: () => [...violations],
  sabotage(how) {
    sabotage = how
  },
  async open(url, options, via = 'url') {
    file = await marquetry.openParquet(await SOURCES[via](url), options)
    return { backend: file.backend, numRows: file.metadata.numRows }
  },
  backend: () => file.backend,
  async columns() {
    const table = await file.read()
    return JSON.stringify(table.columnNames.map(name => [name, notate(table.column(name).toArray())]))
  },
  /** Over every value, for tables too large to hand to the test. */
  async sums() {
    const sums = { rows: 0, id: 0, word: 0, list: 0 }
    for (const { id, word, list } of (await file.read()).toRows()) {
      sums.id += id * (++sums.rows % 7)
      sums.word += word === null ? 0 : Number(word.slice(1))
      for (const item of list) sums.list += item
    }
    return sums
  },
  inWorker(...calls) {
    const worker = new PlainWorker(import.meta.url, { type: 'module' })
    worker.postMessage(calls)
    return new Promise((resolve, reject) => Object.assign(worker, { onmessage: resolve, onerror: reject })).then(
      ({ data }) => data,
    )
  },
}

globalThis.act = async (name, ...args) => {
  try {
    return { value: await actions[name](...args) }
  } catch ({ code, message }) {
    return { error: { code, message } }
  }
}

if (!globalThis.document) {
  addEventListener('message', async ({ data }) => {
    const outcomes = []
    for (const call of data) outcomes.push(await act(...call))
    postMessage(outcomes)
  })
}
