// What the command line names, opened anew for each page that loads, so that a reload shows the data as it is now.
import { randomUUID } from 'node:crypto'
import { basename, dirname, resolve, sep } from 'node:path'
import type { DatasetOptions } from '../../index.js'
import { isUrl, withoutSecrets } from '../../io/location.js'
import type { ByteSource } from '../../io/source.js'
import { openSource } from '../../platform/open-source.js'
import { ignore } from '../../support/promises.js'
import { openEngine } from '../../viewer/engine/engine.js'
import { errorOf, type Failure, failureOf } from '../../viewer/engine/failure.js'
import { type Engine, UNCONFIRMED } from '../../viewer/engine/protocol.js'
import { withInput } from '../input.js'
import { refuseManyListed, refuseManyLogged } from './footers.js'
import { requesterFor } from './ranges.js'

/** A page does not say when it goes, so the sessions that were used longest ago are closed. */
const KEPT_SESSIONS = 8

export class Sessions {
  /** Holds no credentials. */
  readonly title: string
  readonly #names: string[]
  readonly #options: DatasetOptions
  /** The least recently used first. */
  readonly #engines = new Map<number, Engine>()
  #openedCount = 0
  #file: Promise<{ source: ByteSource; etag: string }> | undefined

  constructor(names: string[], options: DatasetOptions) {
    const first = basename(isUrl(names[0]) ? withoutSecrets(names[0]).replace(/[?#].*/s, '') : resolve(names[0]))
    this.title = names.length > 1 ? `${first} and ${names.length - 1} more` : first
    this.#names = names
    this.#options = options
  }

  /** Fails as `cat` would, before any address is printed. */
  async check(): Promise<void> {
    try {
      await refuseManyListed(this.#names, this.#options)
      await withInput(this.#names, this.#options, async () => {})
    } catch (error) {
      if (failureOf(error).code !== UNCONFIRMED) throw error
    }
  }

  /** Some messages name files. The page gets those names without the folders above what the command line names. */
  failureOf(error: unknown): Failure {
    const failure = failureOf(error)
    const folders = this.#names.filter(name => !isUrl(name)).map(name => dirname(resolve(name)))
    const hidden = [...new Set(folders)]
      .filter(folder => dirname(folder) !== folder)
      .sort((a, b) => b.length - a.length)
    return { ...failure, message: hidden.reduce((text, folder) => text.replaceAll(folder + sep, ''), failure.message) }
  }

  /** `isConfirmed` says that the user has agreed to the download of many footers. */
  async open(signal: AbortSignal, isConfirmed: boolean): Promise<{ session: number; overview: Engine['overview'] }> {
    if (!isConfirmed) await refuseManyListed(this.#names, { ...this.#options, signal })
    const engine = await this.#openEngine(signal, isConfirmed)
    const session = this.#openedCount++
    this.#engines.set(session, engine)
    for (const [old, oldEngine] of [...this.#engines].slice(0, -KEPT_SESSIONS)) {
      oldEngine.close()
      this.#engines.delete(old)
    }
    this.#file?.then(({ source }) => source.close()).catch(ignore)
    this.#file = undefined
    // The race reads the file in the page, which gets no keys.
    if (this.#options.decryption) engine.overview.course = undefined
    return { session, overview: engine.overview }
  }

  engineOf(session: number): Engine {
    const engine = this.#engines.get(session)
    if (!engine) throw errorOf({ message: 'Newer tabs have taken the place of this one. Open the data again.' })
    this.#engines.delete(session)
    this.#engines.set(session, engine)
    return engine
  }

  /** The bytes for the race, which only a single file has. A source fails once its file has changed, so one tag holds. */
  file(): Promise<{ source: ByteSource; etag: string }> | undefined {
    if (![...this.#engines.values()].at(-1)?.overview.course) return undefined
    this.#file ??= openSource(this.#names[0], {}, requesterFor()).then(source => ({
      source,
      etag: `"${randomUUID()}"`,
    }))
    return this.#file
  }

  /** The input stays open until the engine is closed. `signal` ends only the opening. */
  #openEngine(signal: AbortSignal, isConfirmed: boolean): Promise<Engine> {
    const opening = new AbortController()
    const giveUp = (): void => opening.abort()
    signal.addEventListener('abort', giveUp)
    return new Promise((resolve, reject) => {
      withInput(this.#names, { ...this.#options, signal: opening.signal }, async input => {
        if (!isConfirmed) refuseManyLogged(input)
        const engine = await openEngine(input, this.title)
        signal.removeEventListener('abort', giveUp)
        await new Promise<void>(close => resolve({ ...engine, close }))
      }).catch(reject)
    })
  }
}
