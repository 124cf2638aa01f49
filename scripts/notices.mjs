// The licences of the npm packages that are bundled into dist.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './stamps.mjs'

/** These come without a licence file, so NOTICE speaks for them. */
const IN_NOTICE = ['brotli']

/** @param {string} folder */
function noticeOf(folder) {
  const read = (/** @type {string} */ name) => readFileSync(join(root, folder, name), 'utf8').trim()
  const { name, version, license } = JSON.parse(read('package.json'))
  const texts = readdirSync(join(root, folder))
    .filter(file => /^(licen[cs]e|copying|notice)/i.test(file))
    .map(read)
  if (texts.length === 0 && !IN_NOTICE.includes(name)) {
    throw new Error(`${name} has no licence file. Add its terms to NOTICE, and its name to scripts/notices.mjs.`)
  }
  const title = `${name} ${version} (${license})`
  return `${title}\n${'-'.repeat(title.length)}\n\n${texts.join('\n\n') || 'See NOTICE.'}\n`
}

/** @param {Iterable<string>} inputs The bundled files, by their paths from the repository's root. */
export function notices(inputs) {
  const folders = new Set([...inputs].flatMap(path => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))
  return ['The scripts in this folder contain the software below.\n', ...[...folders].sort().map(noticeOf)].join('\n\n')
}
