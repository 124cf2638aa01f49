/** Whatever was used longest ago goes first. */
class Entries {
  readonly #entries = new Map<string, { value: unknown; bytes: number }>()
  readonly #maxBytes: number
  #bytes = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  get<T>(key: string): T | undefined {
    const entry = this.#entries.get(key)
    if (!entry) return undefined
    this.#entries.delete(key)
    this.#entries.set(key, entry)
    return entry.value as T
  }

  set(key: string, value: unknown, bytes: number): void {
    this.#delete(key)
    if (bytes > this.#maxBytes) return
    this.#entries.set(key, { value, bytes })
    this.#bytes += bytes
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= this.#maxBytes) break
      this.#delete(oldest)
    }
  }

  #delete(key: string): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0
    this.#entries.delete(key)
  }
}

/** What an open file remembers of its indexes. */
export class IndexCache {
  static #count = 0
  readonly #entries: Entries
  readonly #prefix = `${IndexCache.#count++} `

  constructor(room: number | Entries) {
    this.#entries = typeof room === 'number' ? new Entries(room) : room
  }

  /** Within the same bound. */
  forAnotherFile(): IndexCache {
    return new IndexCache(this.#entries)
  }

  get<T>(key: string): T | undefined {
    return this.#entries.get(this.#prefix + key)
  }

  set(key: string, value: unknown, bytes: number): void {
    this.#entries.set(this.#prefix + key, value, bytes)
  }
}
