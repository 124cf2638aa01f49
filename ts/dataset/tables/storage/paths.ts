// Locations in one spelling, so that a prefix tells whether one lies within another. Nothing in them is escaped.

const ABSOLUTE = /^([a-z][a-z\d+.-]*:\/|\/)/i
const IRREGULAR = /(^|\/)\.{0,2}(\/|$)|[\\\0]|^[a-z][a-z\d+.-]*:\//i

export const isAbsolute = (path: string): boolean => ABSOLUTE.test(path)

/** Whether it is relative, and stays below where it starts on every system. */
export const isPlainPath = (path: string): boolean => !IRREGULAR.test(path)

/** Without `.`, `..` and empty steps, a slash at its end, or Hadoop's names for schemes. */
export function canonical(location: string): string {
  const text = location
    .replace(/^file:(\/\/(localhost)?(?=\/))?/i, '')
    .replace(/^s3[an]?:/i, 's3:')
    .replace(/^\/?([a-z]:)(?=\/)/i, (_, drive) => drive.toUpperCase())
  const [, start, rest] = /^([a-z][a-z\d+.-]+:\/\/[^/]*|[a-z][a-z\d+.-]*:|\/(?=\/[^/])|)(.*)$/is.exec(text) as string[]
  const steps: string[] = []
  for (const step of rest.split('/')) {
    if (step === '..') steps.pop()
    else if (step !== '' && step !== '.') steps.push(step)
  }
  return [start, ...steps].join('/')
}

/** The rest of `location` after `folder`, if it lies within. Both are canonical. */
export const below = (folder: string, location: string): string | undefined =>
  location.startsWith(folder) && location[folder.length] === '/' ? location.slice(folder.length + 1) : undefined

/** Runs of escapes are UTF-8. A stray `%` stands for itself. */
export { unescapeName as unescapePath } from '../../list/partitions.js'
