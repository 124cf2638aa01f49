// Finds the C++ addon: in this platform's package, or else in this package's own build.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { messageOf } from '../support/errors.js'

const require = createRequire(import.meta.url)

function textOf(path: string | URL): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

/** As @napi-rs/cli names it. `process.report` would name the C library too, but can take seconds. */
function platformName(): string {
  const name = `${process.platform}-${process.arch}`
  if (process.platform === 'win32') return `${name}-msvc`
  if (process.platform !== 'linux') return name
  return `${name}-${textOf('/proc/self/maps').includes('/ld-musl-') ? 'musl' : 'gnu'}`
}

function explain(subject: string, ifAbsent: string, error: unknown): string {
  const isAbsent = (error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND'
  return `${subject} ${isAbsent ? ifAbsent : `did not load (${messageOf(error)})`}`
}

/** Bundlers trace a `require` only if it is literal, and take it as optional only directly inside a `try`. */
function requirePrebuilt(platform: string, failures: string[]): unknown {
  try {
    if (platform === 'linux-x64-gnu') return require('marquetry-linux-x64-gnu')
    if (platform === 'linux-arm64-gnu') return require('marquetry-linux-arm64-gnu')
    if (platform === 'linux-x64-musl') return require('marquetry-linux-x64-musl')
    if (platform === 'linux-arm64-musl') return require('marquetry-linux-arm64-musl')
    if (platform === 'darwin-x64') return require('marquetry-darwin-x64')
    if (platform === 'darwin-arm64') return require('marquetry-darwin-arm64')
    if (platform === 'win32-x64-msvc') return require('marquetry-win32-x64-msvc')
    failures.push(`there is no prebuilt addon for ${platform}`)
  } catch (error) {
    failures.push(explain(`marquetry-${platform}`, 'is not installed', error))
  }
  return undefined
}

function requireOwnBuild(failures: string[]): unknown {
  try {
    return require('../../build/Release/marquetry.node')
  } catch (error) {
    failures.push(explain("the package's own addon", 'is not built', error))
    const [buildFailure] = textOf(new URL('../../build/failure.txt', import.meta.url)).split('\n')
    failures.push(buildFailure ? `compiling it failed: ${buildFailure}` : '`npm rebuild marquetry` compiles it')
    return undefined
  }
}

/** Throws an Error that says what became of each candidate, if none loads. */
export function findAddon(): unknown {
  const failures: string[] = []
  const addon = requirePrebuilt(platformName(), failures) ?? requireOwnBuild(failures)
  if (!addon) throw new Error(failures.join('; '))
  return addon
}
