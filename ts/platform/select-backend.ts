import { loaders, probes } from '#platform'
import type { Backend } from '../backend/backend.js'
import type { BackendName } from '../backend/contract.js'
import type { Encoder } from '../backend/encode-contract.js'
import { messageOf, ParquetError } from '../support/errors.js'
import { ignore } from '../support/promises.js'

/** In the order of preference. */
export const BACKEND_NAMES: readonly BackendName[] = ['native', 'wasm', 'ts']

export interface BackendStatus {
  name: BackendName
  loaded: boolean
  /** Why it did not load. */
  reason?: string
}

const attempts = new Map<BackendName, Promise<Backend>>()

function load(name: BackendName): Promise<Backend> {
  const attempt = attempts.get(name) ?? loaders[name]()
  attempts.set(name, attempt)
  return attempt
}

/** Tries every back end, and says which loaded and why the others did not. */
export function backends(): Promise<BackendStatus[]> {
  return Promise.all(
    BACKEND_NAMES.map(name =>
      load(name).then(
        () => ({ name, loaded: true }),
        error => ({ name, loaded: false, reason: messageOf(error) }),
      ),
    ),
  )
}

type Choice = BackendName | 'auto'

const candidates = (choice: Choice): readonly BackendName[] => (choice === 'auto' ? BACKEND_NAMES : [choice])

const failed = new Set<BackendName>()

async function firstThatWorks<T>(
  choice: Choice,
  attempt: (name: BackendName) => T | Promise<T>,
  blamed = failed,
): Promise<T> {
  const failures: string[] = []
  for (const name of candidates(choice)) {
    try {
      return await attempt(name)
    } catch (error) {
      blamed.add(name)
      failures.push(`The ${name} back end did not load: ${messageOf(error)}`)
    }
  }
  throw new ParquetError('BACKEND_UNAVAILABLE', failures.join(' '))
}

export function selectBackend(choice: Choice = 'auto'): Promise<Backend> {
  return firstThatWorks(choice, load)
}

/** A back end whose encoder fails to load can still read. */
export function selectEncoder(choice: Choice = 'auto'): Promise<{ backend: Backend; encoder: Encoder }> {
  const attempt = (name: BackendName) =>
    load(name).then(async backend => ({ backend, encoder: await backend.encoder() }))
  return firstThatWorks(choice, attempt, new Set())
}

/** Rejects if no back end of this choice can run here, and downloads nothing to find that out. */
export async function checkBackend(choice: Choice = 'auto'): Promise<void> {
  await firstThatWorks<unknown>(choice, name => (probes[name] ? probes[name]() : load(name)))
}

/** As `checkBackend`, but any download starts now, and goes on beside what the caller does next. */
export async function preloadBackend(choice?: Choice): Promise<void> {
  await checkBackend(choice)
  selectBackend(choice).catch(ignore)
}

/** The back end that a read would use, by what is known so far. */
export function expectedBackend(choice: Choice = 'auto'): BackendName {
  const names = candidates(choice)
  return names.find(name => !failed.has(name)) ?? names[0]
}
