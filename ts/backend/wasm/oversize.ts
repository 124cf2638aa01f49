import type { Backend } from '../backend.js'
import { type DecodeJob, PAGE_WORDS, PageField } from '../contract.js'

/** A module has 4 GiB for a page and a dictionary as they are stored, decompressed and decoded. */
export const MAX_PART_BYTES = 2 ** 29

function isOversize({ pages, dictionary }: DecodeJob): boolean {
  for (let at = PageField.UNCOMPRESSED_SIZE; at < pages.length; at += PAGE_WORDS) {
    if (pages[at] > MAX_PART_BYTES) return true
  }
  return !!dictionary && dictionary.bytes.length > MAX_PART_BYTES
}

/** Asking for fewer rows makes no page smaller, so another back end takes those that 32 bits cannot address. */
export function withAnyPageSize(decode: Backend['decode'], loadFallback: () => Promise<Backend>): Backend['decode'] {
  return job => (isOversize(job) ? loadFallback().then(fallback => fallback.decode(job)) : decode(job))
}
