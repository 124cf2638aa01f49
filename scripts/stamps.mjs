// Skips the steps of a build whose inputs are as they were.
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * The files at any depth of a folder, by their paths from it. None if it is absent.
 * @param {string} folder
 */
export function filesIn(folder) {
  if (!existsSync(join(root, folder))) return []
  return readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter(path => statSync(join(root, folder, path), { throwIfNoEntry: false })?.isFile())
    .map(path => path.replaceAll('\\', '/'))
    .sort()
}

/** @param {string[]} paths */
export function fingerprint(paths) {
  const hash = createHash('sha256')
  for (const path of paths) hash.update(path).update(readFileSync(join(root, path)))
  return hash.digest('hex')
}

/**
 * Runs `step` unless it last succeeded with the same `key` and its `product` is still there.
 * @param {string} product
 * @param {string} key
 * @param {() => unknown} step
 */
export async function unlessCurrent(product, key, step) {
  const stamp = join(root, `${product}.stamp`)
  if (existsSync(join(root, product)) && existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return
  rmSync(stamp, { force: true })
  await step()
  writeFileSync(stamp, key)
}
