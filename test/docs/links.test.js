import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import picomatch from 'picomatch'
import { expect, test } from 'vitest'
import { anchorsOf, linksOf, pages, readPage, root } from './markdown.js'

const shipped = ['README.md', 'LICENSE', ...JSON.parse(readPage('package.json')).files].filter(
  entry => entry[0] !== '!',
)
const isShipped = path => shipped.some(entry => picomatch.isMatch(path, [entry, `${entry}/**`]))

/** The package ships the pages, so a user's link must work there too. Contributors read theirs in a clone. */
function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#')
  const target = path ? posix.join(posix.dirname(page), path) : page
  if (!isShipped(target) && !page.startsWith('docs/contributing/')) return false
  if (!existsSync(join(root, target))) return false
  return !anchor || anchorsOf(readPage(target)).includes(anchor)
}

test.each(['README.md', 'CHANGELOG.md', ...pages])('the links of %s lead to a file and a heading', page => {
  const relative = linksOf(readPage(page)).filter(link => !/^\w+:/.test(link))
  expect(relative.filter(link => !leadsSomewhere(page, link))).toEqual([])
})
