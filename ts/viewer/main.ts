// The ways to open a file, and the panels that show it.
import { openParquet, ParquetError, type ParquetFile, type Source } from '../index.js'
import { BY_ENCODING, byPlan } from './colouring.js'
import { element } from './dom.js'
import { messageOf } from './errors.js'
import { filterBar, type Query } from './filter-bar.js'
import { Grid } from './grid.js'
import { Layout } from './layout.js'
import { racePanel } from './race.js'
import { schemaPanel, summaryPanel } from './schema.js'

const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind

let opening = new AbortController()
let showing = new AbortController()

function showError(error: unknown, name?: string): void {
  if (error instanceof ParquetError && (error.code === 'ABORTED' || error.code === 'CLOSED')) return
  byId('error').hidden = false
  byId('error-text').textContent = name ? `${name}: ${messageOf(error)}` : messageOf(error)
}

function show(file: ParquetFile, source: Source, name: string): void {
  showing.abort()
  showing = new AbortController()
  const { signal: closed } = showing
  closed.addEventListener('abort', () => file.close())
  const { metadata } = file
  const side = [summaryPanel(name, metadata), schemaPanel(file.schema), racePanel(source, metadata, closed)]
  const layout = new Layout(metadata.rowGroups, BY_ENCODING, closed)
  let listing = new AbortController()
  closed.addEventListener('abort', () => listing.abort())
  const gridFor = (query?: Query): HTMLElement =>
    new Grid(file, query?.filter, listing.signal, error => showError(error, name)).element
  let grid = gridFor()
  const bar = filterBar(file, query => {
    listing.abort()
    listing = new AbortController()
    const previous = grid
    grid = gridFor(query)
    previous.replaceWith(grid)
    layout.recolour(query ? byPlan(query.plan) : BY_ENCODING)
  })
  byId('main').replaceChildren(
    element('aside', {}, ...side),
    element('div', { class: 'stage' }, bar, layout.element, grid),
  )
  document.title = `${name} · marquetry`
}

/** The file on show stays until the new one has opened. */
async function open(source: Source, name: string): Promise<void> {
  opening.abort()
  const attempt = new AbortController()
  opening = attempt
  byId('error').hidden = true
  byId('status').textContent = `Opening ${name}…`
  try {
    const file = await openParquet(source, { signal: attempt.signal })
    // The signal is also the default of the file's reads, so nothing may abort it from here on.
    opening = new AbortController()
    show(file, source, name)
  } catch (error) {
    showError(error, name)
  }
  if (!attempt.signal.aborted) byId('status').textContent = ''
}

function openFirst(files: FileList | null | undefined): void {
  if (files?.length) open(files[0], files[0].name)
}

const picker = byId<HTMLInputElement>('picker')
picker.addEventListener('change', () => {
  openFirst(picker.files)
  picker.value = ''
})
for (const button of document.querySelectorAll('.pick')) button.addEventListener('click', () => picker.click())

byId('url-form').addEventListener('submit', event => {
  event.preventDefault()
  const url = new URL(byId<HTMLInputElement>('url').value)
  open(url, url.pathname.split('/').at(-1) || url.host)
})

addEventListener('dragover', event => {
  if (!event.dataTransfer?.types.includes('Files')) return
  event.preventDefault()
  document.body.classList.add('dragging')
})
addEventListener('dragleave', () => document.body.classList.remove('dragging'))
addEventListener('drop', event => {
  document.body.classList.remove('dragging')
  if (event.dataTransfer?.files.length) event.preventDefault()
  openFirst(event.dataTransfer?.files)
})

byId('dismiss').addEventListener('click', () => {
  byId('error').hidden = true
})
// A column chunk's metadata is parsed when it is first drawn, so damage may come to light there.
addEventListener('error', ({ error }) => error && showError(error))

const servedName = new URLSearchParams(location.search).get('file')
if (servedName !== null) open(new URL('../file', location.href), servedName)
