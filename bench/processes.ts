import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { PYTHON } from '../scripts/python.mjs'

export const inBench = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

function commandFor(script: string): string[] {
  if (script.endsWith('.py')) return [PYTHON]
  return script.endsWith('.ts') ? [process.execPath, '--expose-gc', '--import', 'tsx'] : [process.execPath]
}

/** Runs a script that takes JSON as its argument and prints JSON as its last line. */
export function runScript<Result>(script: string, request: { descriptors?: number; isOnOneCore?: boolean }): Result {
  const limit = request.descriptors ? ['sh', '-c', `ulimit -n ${request.descriptors} && exec "$@"`, 'sh'] : []
  const affinity = request.isOnOneCore ? ['taskset', '--cpu-list', '0'] : []
  const [program, ...flags] = [...limit, ...affinity, ...commandFor(script)]
  const output = execFileSync(program, [...flags, script, JSON.stringify(request)], {
    cwd: inBench('.'),
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  return JSON.parse(output.slice(output.trimEnd().lastIndexOf('\n') + 1))
}
