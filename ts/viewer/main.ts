// The ways to open data.
import type { Source } from '../index.js'
import { errorOf } from './engine/failure.js'
import { openInPage } from './engine/in-page.js'
import type { Engine } from './engine/protocol.js'
import { openServed } from './engine/served.js'
import { clearBanner, showError } from './ui/banner.js'
import { menu, onSubmit } from './ui/dom.js'
import { Job, type JobTask } from './ui/job.js'
import { Workspace } from './workspace.js'

const FOLDER = 'This is a folder. To open it, run: marquetry view FOLDER'
const SEVERAL = 'Several files were dropped. Drop one, or open them together with: marquetry view FILE FILE…'

const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind

const opening = new Job()
const openMenu = menu('Open')
const ways = byId('ways')
let workspace: Workspace | undefined

/** What is on show stays until the new data has opened. */
async function open(name: string, source: Source, start: (task: JobTask) => Promise<Engine>): Promise<void> {
  const onError = (error: unknown): void => showError(error, name, () => open(name, source, start))
  clearBanner()
  openMenu.box.hidePopover()
  const engine = await opening.start({ label: `Opening ${name}`, run: start }).catch(onError)
  if (!engine) return
  workspace?.close()
  workspace = new Workspace(engine, source, onError)
  openMenu.box.append(ways)
  byId('heading').replaceChildren(...workspace.heading, openMenu.opener)
  byId('main').replaceChildren(workspace.element)
  document.title = `${name} · marquetry`
}

const openHere = (source: File | URL, name: string): Promise<void> =>
  open(name, source, ({ signal }) => openInPage(source, name, signal))

function openDropped({ files, items }: DataTransfer): void {
  const isFolder = items[0].webkitGetAsEntry()?.isDirectory
  if (files.length > 1) showError(errorOf({ message: SEVERAL }))
  else if (isFolder) showError(errorOf({ message: FOLDER }), files[0].name)
  else openHere(files[0], files[0].name)
}

byId('opening').append(opening.element)
document.body.append(openMenu.box)

const picker = byId<HTMLInputElement>('picker')
picker.addEventListener('change', () => {
  const file = picker.files?.[0]
  if (file) openHere(file, file.name)
  picker.value = ''
})
byId('pick').addEventListener('click', () => picker.click())

onSubmit(byId('url-form'), () => {
  const url = new URL(byId<HTMLInputElement>('url').value)
  openHere(url, url.pathname.split('/').at(-1) || url.host)
})

addEventListener('dragover', event => {
  if (!event.dataTransfer?.types.includes('Files')) return
  event.preventDefault()
  document.body.classList.add('dragging')
})
addEventListener('dragleave', () => document.body.classList.remove('dragging'))
addEventListener('drop', event => {
  document.body.classList.remove('dragging')
  if (!event.dataTransfer?.files.length) return
  event.preventDefault()
  openDropped(event.dataTransfer)
})

const servedName = new URLSearchParams(location.search).get('file')
if (servedName !== null) {
  // The welcome would only flash by. It comes back if nothing opens.
  document.body.classList.add('starting')
  open(servedName, new URL('../file', location.href), openServed).finally(() =>
    document.body.classList.remove('starting'),
  )
}
