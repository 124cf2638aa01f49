// A scrolling area of any height, of which only the visible part is drawn.
import { element } from './dom.js'

/** Below what any browser allows an element. A taller surface is squeezed into this much scroll bar. */
const MAX_HEIGHT = 8_000_000
const WHEEL_LINE_PIXELS = 28

export interface Cell {
  row: number
  column: number
}

export const clamp = (value: number, max: number): number => Math.max(Math.min(value, max), 0)

/** Where a key takes the selection, before any clamping. Undefined for a key that does not move it. */
export function afterKey(event: KeyboardEvent, { row, column }: Cell, pageRows: number): Cell | undefined {
  if (event.altKey) return undefined
  const isFar = event.ctrlKey || event.metaKey
  const step = isFar ? Infinity : 1
  const moves: Record<string, Partial<Cell>> = {
    ArrowUp: { row: row - step },
    ArrowDown: { row: row + step },
    ArrowLeft: { column: column - step },
    ArrowRight: { column: column + step },
    PageUp: { row: row - pageRows },
    PageDown: { row: row + pageRows },
    Home: isFar ? { row: 0 } : { column: 0 },
    End: isFar ? { row: Infinity } : { column: Infinity },
  }
  if (!moves[event.key]) return undefined
  event.preventDefault()
  return { row, column, ...moves[event.key] }
}

/** The nearest position from which a window of `size` shows `start` to `end`. */
const toShow = (position: number, size: number, start: number, end: number): number =>
  Math.min(Math.max(position, end - size), start)

export class Surface {
  readonly element: HTMLElement
  /** Stays in view, at the size of the visible part. */
  readonly window = element('div', { class: 'window' })
  readonly #extent = element('div', {}, this.window)
  readonly #draw: () => void
  readonly #closed: AbortSignal
  #fullHeight = 0
  #top = 0
  /** The scroll position that `#top` stands for. */
  #scrollTop = 0
  #revealed = { left: 0, top: 0 }
  #isDrawPending = false

  constructor(attributes: Record<string, string | number>, draw: () => void, closed: AbortSignal) {
    this.element = element('div', { class: 'surface', tabindex: 0, ...attributes }, this.#extent)
    this.#draw = draw
    this.#closed = closed
    this.element.addEventListener('scroll', () => this.redraw())
    this.element.addEventListener('wheel', event => this.#onWheel(event), { passive: false })
    const observer = new ResizeObserver(() => this.redraw())
    observer.observe(this.element)
    closed.addEventListener('abort', () => observer.disconnect())
  }

  get width(): number {
    return this.element.clientWidth
  }

  get height(): number {
    return this.element.clientHeight
  }

  get left(): number {
    return this.element.scrollLeft
  }

  get top(): number {
    const { scrollTop } = this.element
    if (scrollTop !== this.#scrollTop) {
      this.#scrollTop = scrollTop
      // Zoomed pages stop a fraction of a pixel short of the end.
      this.#top = scrollTop > this.#maxScrollTop - 1 ? this.#maxTop : scrollTop * this.#squeeze
    }
    return clamp(this.#top, this.#maxTop)
  }

  set top(top: number) {
    this.#scrollTo(top)
    this.redraw()
  }

  #scrollTo(top: number): void {
    this.#top = clamp(top, this.#maxTop)
    this.element.scrollTop = this.#top / this.#squeeze
    this.#scrollTop = this.element.scrollTop
  }

  get #maxTop(): number {
    return Math.max(this.#fullHeight - this.height, 0)
  }

  get #maxScrollTop(): number {
    return Math.min(this.#fullHeight, MAX_HEIGHT) - this.height
  }

  get #squeeze(): number {
    return this.#fullHeight > MAX_HEIGHT ? this.#maxTop / this.#maxScrollTop : 1
  }

  /** Like `reveal`, it asks for no drawing, so a drawing may call it. */
  resize(fullWidth: number, fullHeight: number): void {
    this.#fullHeight = fullHeight
    this.#extent.style.width = `${fullWidth}px`
    this.#extent.style.height = `${Math.min(fullHeight, MAX_HEIGHT)}px`
  }

  reveal(left: number, top: number, right: number, bottom: number): void {
    this.element.scrollLeft = toShow(this.left, this.width, left, right)
    this.#scrollTo(toShow(this.top, this.height, top, bottom))
    this.#revealed = { left: this.left, top: this.top }
  }

  get hasMovedSinceReveal(): boolean {
    return this.#revealed.left !== this.left || this.#revealed.top !== this.top
  }

  redraw(): void {
    if (this.#isDrawPending) return
    this.#isDrawPending = true
    requestAnimationFrame(() => {
      this.#isDrawPending = false
      // In a tab that is not shown, it has no size.
      if (this.#closed.aborted || this.width === 0) return
      this.window.style.width = `${this.width}px`
      this.window.style.height = `${this.height}px`
      this.#draw()
    })
  }

  /** Left to the browser, one notch on a squeezed surface would pass over many rows. */
  #onWheel(event: WheelEvent): void {
    if (this.#fullHeight <= MAX_HEIGHT || event.ctrlKey || event.shiftKey) return
    event.preventDefault()
    const unit = [1, WHEEL_LINE_PIXELS, this.height][event.deltaMode]
    this.element.scrollLeft += event.deltaX * unit
    this.top += event.deltaY * unit
  }
}
