import { ParquetError } from '../errors.js'
import { HTTP_LIMITS, type HttpLimits } from '../io/source.js'

/** What a file may claim. Each is checked before the memory is taken. */
export interface Limits extends HttpLimits {
  footerBytes: number
  /** Levels of groups, of which a list or map takes two. At most 255. */
  schemaDepth: number
  /** One page, decompressed. */
  pageBytes: number
  /** What one table may hold, as estimated from the footer. `batches()` and `rows()` are not bound by it. */
  decodedBytes: number
  /** What an open file keeps of its indexes between reads. */
  cacheBytes: number
}

export const DEFAULT_LIMITS: Limits = {
  ...HTTP_LIMITS,
  footerBytes: 2 ** 28,
  schemaDepth: 100,
  pageBytes: 1.5 * 2 ** 30,
  decodedBytes: 2 ** 33,
  cacheBytes: 2 ** 25,
}

export function checkLimit(limits: Limits, name: keyof Limits, size: number, what: string, advice = ''): void {
  if (size <= limits[name]) return
  const reason = `${what} ${Math.ceil(size)} bytes, over the limit of ${limits[name]}. ${advice}Raise limits.${name} if you trust the file.`
  throw new ParquetError('LIMIT_EXCEEDED', reason)
}
