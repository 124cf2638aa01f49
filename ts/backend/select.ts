import { loaders } from '#platform'
import { messageOf, ParquetError } from '../errors.js'
import type { Backend, BackendName } from './contract.js'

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

export async function selectBackend(choice: BackendName | 'auto' = 'auto'): Promise<Backend> {
  const failures: string[] = []
  for (const name of choice === 'auto' ? BACKEND_NAMES : [choice]) {
    try {
      return await load(name)
    } catch (error) {
      failures.push(`The ${name} back end did not load: ${messageOf(error)}`)
    }
  }
  throw new ParquetError('BACKEND_UNAVAILABLE', failures.join(' '))
}
