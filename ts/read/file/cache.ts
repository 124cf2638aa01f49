import { BoundedCache } from '../../support/bounded-cache.js'

/** What an open file remembers of its indexes. */
export class IndexCache {
  static #count = 0
  readonly #entries: BoundedCache
  readonly #id = IndexCache.#count++

  constructor(room: number | BoundedCache) {
    this.#entries = typeof room === 'number' ? new BoundedCache(room) : room
  }

  /** Within the same bound. */
  forAnotherFile(): IndexCache {
    return new IndexCache(this.#entries)
  }

  get<T>(key: string): T | undefined {
    return this.#entries.get(`${this.#id} ${key}`)
  }

  set(key: string, value: unknown, bytes: number): void {
    this.#entries.set(`${this.#id} ${key}`, value, bytes)
  }
}
