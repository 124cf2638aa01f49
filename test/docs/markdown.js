// What the tests need of a Markdown page: its examples, its links and the anchors of its headings.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))

export const readPage = page => readFileSync(join(root, page), 'utf8').replaceAll('\r\n', '\n')

/** Every page under docs/, by its path from the root of the repository. */
export const pages = readdirSync(join(root, 'docs'), { recursive: true })
  .filter(name => name.endsWith('.md'))
  .map(name => `docs/${name.replaceAll('\\', '/')}`)
  .sort()

/** A fenced block, with the comment that may stand before it. */
const BLOCK = /^(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```$/gms
const FILE_NAME = /^(?:\/\/|<!--) ([\w/.-]+\.\w+)(?: -->)?\n/

/** The blocks of a page that are files or can be run, in order. README.md in this folder has the notation. */
export function examplesOf(text) {
  const blocks = [...text.matchAll(BLOCK)]
  return blocks.flatMap((block, index) => {
    const [, note = '', language, code] = block
    const line = text.slice(0, block.index).split('\n').length
    const file = note.match(/^file: (\S+)$/)?.[1] ?? code.match(FILE_NAME)?.[1]
    if (file) return [{ line, file, code }]
    if (language !== 'js' && language !== 'sh') return []
    const [, nextNote, nextLanguage, nextCode] = blocks[index + 1] ?? []
    const output = nextLanguage === 'text' && !nextNote ? nextCode : undefined
    return [{ line, language, code, output, runs: !/^not run: \S/.test(note), fails: note === 'fails' }]
  })
}

const proseOf = text => text.replace(BLOCK, '')

export const linksOf = text =>
  [
    ...proseOf(text)
      .replace(/`[^`\n]*`/g, 'code')
      .matchAll(/\]\(([^)\s]+)\)/g),
  ].map(([, target]) => target)

/** The anchors that GitHub gives to the headings. */
export function anchorsOf(text) {
  const seen = new Map()
  return [...proseOf(text).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => {
    const anchor = heading
      .replace(/\]\([^)]*\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-')
    const count = seen.get(anchor) ?? 0
    seen.set(anchor, count + 1)
    return count ? `${anchor}-${count}` : anchor
  })
}
