import { ParquetError } from './errors.js'

/** What a server may do. */
export interface HttpLimits {
  /** A file that has to be downloaded whole, as its server ignores ranges. */
  downloadBytes: number
  /** How long a server may send nothing before the request is made again. */
  stallMilliseconds: number
}

export const HTTP_LIMITS: HttpLimits = { downloadBytes: 2 ** 31, stallMilliseconds: 30_000 }

/** What a file may claim. Each is checked before the memory is taken. */
export interface Limits extends HttpLimits {
  footerBytes: number
  /** In all the footer's lists: fields, row groups, keys. Sixteen column chunks count as one. */
  footerEntries: number
  /** Levels of groups, of which a list or map takes two. At most 255. */
  schemaDepth: number
  /** One page, decompressed or decoded. */
  pageBytes: number
  /** The elements of one list, or the entries of one map. */
  listLength: number
  /** One table or batch, the pages that are decoded at one time, and the values that one call makes of them. */
  decodedBytes: number
  /** What an open file keeps of its indexes between reads. */
  cacheBytes: number
  /** All that is read of a table's log to open it, and of its delete files for one read. */
  logBytes: number
  /** The files or commits that a table's log lists. */
  logEntries: number
}

export const DEFAULT_LIMITS: Limits = {
  ...HTTP_LIMITS,
  footerBytes: 2 ** 28,
  footerEntries: 2 ** 20,
  schemaDepth: 100,
  pageBytes: 1.5 * 2 ** 30,
  listLength: 2 ** 24,
  decodedBytes: 2 ** 33,
  cacheBytes: 2 ** 25,
  logBytes: 2 ** 30,
  logEntries: 2 ** 22,
}

export const overLimit = (limits: Limits, name: keyof Limits, what: string, advice = ''): string =>
  `${what}, over the limit of ${limits[name]}. ${advice}Raise limits.${name} if you trust the file.`

export function checkLimit(limits: Limits, name: keyof Limits, size: number, what: string, advice = ''): void {
  if (size <= limits[name]) return
  throw new ParquetError('LIMIT_EXCEEDED', overLimit(limits, name, `${what} ${Math.ceil(size)} bytes`, advice))
}
