import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

const CLI = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url))

/**
 * Runs `marquetry view` until the test ends. Resolves when it has printed its `address`, or has exited with a
 * `status`. `stdout` and `stderr` go on growing, and `stop()` ends it early.
 */
export async function startViewer(...args) {
  const child = spawn(process.execPath, [CLI, 'view', ...args])
  onTestFinished(() => child.kill())
  const run = { stdout: '', stderr: '' }
  Object.defineProperty(run, 'stop', { value: () => child.kill() && once(child, 'close') })
  for (const name of ['stdout', 'stderr']) {
    child[name].on('data', text => {
      run[name] += text
    })
  }
  await Promise.race([once(child.stdout, 'data'), once(child, 'close')])
  return Object.assign(run, run.stdout ? { address: new URL(run.stdout) } : { status: child.exitCode })
}
