// Finds the C++ addon: in this platform's package, or else in this package's own build.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { messageOf } from '../support/errors.js'

/** Bundlers cannot follow this, which suits them: they fail on an addon. */
const load = (name: string): unknown => createRequire(import.meta.url)(name)

/** Where package managers put each platform's addon. File tracers find a file only if its place is written out. */
const PREBUILT: Record<string, () => URL> = {
  'linux-x64-gnu': () => new URL('../../../marquetry-linux-x64-gnu/marquetry.linux-x64-gnu.node', import.meta.url),
  'linux-arm64-gnu': () =>
    new URL('../../../marquetry-linux-arm64-gnu/marquetry.linux-arm64-gnu.node', import.meta.url),
  'linux-x64-musl': () => new URL('../../../marquetry-linux-x64-musl/marquetry.linux-x64-musl.node', import.meta.url),
  'linux-arm64-musl': () =>
    new URL('../../../marquetry-linux-arm64-musl/marquetry.linux-arm64-musl.node', import.meta.url),
  'darwin-x64': () => new URL('../../../marquetry-darwin-x64/marquetry.darwin-x64.node', import.meta.url),
  'darwin-arm64': () => new URL('../../../marquetry-darwin-arm64/marquetry.darwin-arm64.node', import.meta.url),
  'win32-x64-msvc': () => new URL('../../../marquetry-win32-x64-msvc/marquetry.win32-x64-msvc.node', import.meta.url),
}

const BUNDLED =
  "marquetry is in a bundle, away from its addon and its WebAssembly; leave it external (in Next.js, serverExternalPackages: ['marquetry'])"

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

function requirePrebuilt(platform: string, failures: string[]): unknown {
  try {
    const beside = PREBUILT[platform]?.()
    if (beside) return load(existsSync(beside) ? fileURLToPath(beside) : `marquetry-${platform}`)
    failures.push(`there is no prebuilt addon for ${platform}`)
  } catch (error) {
    failures.push(explain(`marquetry-${platform}`, 'is not installed', error))
  }
  return undefined
}

function requireOwnBuild(failures: string[]): unknown {
  try {
    return load(fileURLToPath(new URL('../../build/Release/marquetry.node', import.meta.url)))
  } catch (error) {
    failures.push(explain("the package's own addon", 'is not built', error))
    return undefined
  }
}

function isBundled(): boolean {
  try {
    return JSON.parse(textOf(new URL('../../package.json', import.meta.url))).name !== 'marquetry'
  } catch {
    return true
  }
}

/** Throws an Error that says what became of each candidate, if none loads. */
export function findAddon(): unknown {
  const failures: string[] = []
  const addon = requirePrebuilt(platformName(), failures) ?? requireOwnBuild(failures)
  if (addon) return addon
  if (isBundled()) throw new Error(BUNDLED)
  const [buildFailure] = textOf(new URL('../../build/failure.txt', import.meta.url)).split('\n')
  failures.push(buildFailure ? `compiling it failed: ${buildFailure}` : '`npm rebuild marquetry` compiles it')
  throw new Error(failures.join('; '))
}
