// @ts-check
import { readFileSync } from 'node:fs'

/** This process's peak resident memory. On Linux `maxRSS` starts from the parent's, so it is not used there. */
export function peakResidentMB() {
  const status = process.platform === 'linux' ? readFileSync('/proc/self/status', 'utf8') : ''
  const kibibytes = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS)
  return (kibibytes * 1024) / 1e6
}
