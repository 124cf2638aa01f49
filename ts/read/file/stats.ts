import type { ReadStats } from '../../table/table.js'

export function emptyStats(): ReadStats {
  return { bytesRead: 0, requests: 0, rowGroupsRead: 0, rowGroupsSkipped: 0, pagesRead: 0, pagesSkipped: 0 }
}
