// A progress bar on standard error, drawn only where that is a terminal.

const BAR_WIDTH = 30
const DEFAULT_COLUMNS = 80
const REDRAW_MILLISECONDS = 100
const CLEAR_LINE = '\r\u001b[K'

/** `share` runs from 0 to 1, and is undefined while the total is unknown. `detail` must be safe to print. */
export type ShowProgress = (share: number | undefined, detail: string) => void

function barOf(share: number): string {
  const filled = Math.floor(share * BAR_WIDTH)
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${String(Math.floor(share * 100)).padStart(3)}%  `
}

/** The bar is gone by the time that `work` has ended or failed. */
export async function withProgress<T>(work: (show: ShowProgress) => Promise<T>): Promise<T> {
  const { stderr, env } = process
  if (!stderr.isTTY || env.TERM === 'dumb') return work(() => {})
  let drawnAt = Number.NEGATIVE_INFINITY
  try {
    return await work((share, detail) => {
      if (performance.now() - drawnAt < REDRAW_MILLISECONDS) return
      drawnAt = performance.now()
      const line = (share === undefined ? '' : barOf(Math.min(share, 1))) + detail
      // A line that wraps could not be drawn over.
      stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || DEFAULT_COLUMNS) - 1))
    })
  } finally {
    stderr.write(CLEAR_LINE)
  }
}
