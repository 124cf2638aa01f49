// Saves the rows on show as a download.
import type { Engine, Question, SaveFormat } from '../engine/protocol.js'
import { showNote } from '../ui/banner.js'
import { button, element, menu } from '../ui/dom.js'
import type { Job } from '../ui/job.js'

/** The browser may keep a Blob on disk, where an array of bytes would stay in memory. */
const BLOB_BYTES = 2 ** 24
/** A download reads its Blob some time after the click. */
const KEEP_MILLISECONDS = 60_000
const UNENCRYPTED = 'This data is encrypted. The saved file will not be: anyone who gets it can read it.'

export function saveMenu(save: (format: SaveFormat) => void): HTMLElement[] {
  const choice = (label: string, format: SaveFormat): HTMLElement =>
    button(label, () => {
      box.hidePopover()
      save(format)
    })
  const note = element(
    'p',
    { class: 'quiet' },
    'Saves all matching rows, in this order, with the columns that are shown.',
  )
  const { opener, box } = menu(
    'Save',
    note,
    element('footer', {}, choice('As Parquet', 'parquet'), choice('As CSV', 'csv')),
  )
  return [opener, box]
}

export async function save(engine: Engine, job: Job, question: Question<'save'>): Promise<void> {
  const { query, columns, format } = question
  const { isEncrypted } = engine.overview
  const blobs: Blob[] = []
  let pending: BlobPart[] = []
  let pendingBytes = 0
  function onBytes(bytes: Uint8Array): void {
    pending.push(bytes as BlobPart)
    pendingBytes += bytes.length
    if (pendingBytes < BLOB_BYTES) return
    blobs.push(new Blob(pending))
    pending = []
    pendingBytes = 0
  }
  const read = query.sort ? [...columns, query.sort.column] : columns
  const notes = await job.start({
    label: 'Saving',
    cost: task => engine.ask('cost', { where: query.where, columns: read }, task),
    async run(task) {
      if (isEncrypted) await task.confirm(UNENCRYPTED, 'Save unencrypted')
      return engine.ask('save', { ...question, dropEncryption: isEncrypted }, { ...task, onBytes })
    },
  })
  if (!notes) return
  const href = URL.createObjectURL(new Blob([...blobs, ...pending]))
  element('a', { href, download: `${engine.overview.name.replace(/\.parquet$/i, '')}-result.${format}` }).click()
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS)
  if (notes.length > 0) showNote(notes.join(' '))
}
