import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'
import { anchorsOf, linksOf, pages, readPage, root } from './markdown.js'

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#')
  const target = path ? posix.join(posix.dirname(page), path) : page
  if (!existsSync(join(root, target))) return false
  return !anchor || anchorsOf(readPage(target)).includes(anchor)
}

test.each(['README.md', 'CHANGELOG.md', ...pages])('the links of %s lead to a file and a heading', page => {
  const relative = linksOf(readPage(page)).filter(link => !/^\w+:/.test(link))
  expect(relative.filter(link => !leadsSomewhere(page, link))).toEqual([])
})
