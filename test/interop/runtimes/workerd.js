// Cloudflare's runtime on loopback, serving worker.js with the browser build of the package.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, readdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathOf, TOOL_FOLDER } from './install.js'

const configOf = (modules, compatibilityDate) => `
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [${modules.map(name => `(name = "${name}", esModule = embed "${name}")`).join(',\n')}],
      compatibilityDate = "${compatibilityDate}",
    )),
    (name = "internet", network = (allow = [])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);`

export async function startWorkerd(folder, browserBuild, compatibilityDate) {
  cpSync(browserBuild, join(folder, 'marquetry'), { recursive: true })
  cpSync(pathOf('worker.js'), join(folder, 'worker.js'))
  const scripts = readdirSync(browserBuild).filter(name => name.endsWith('.js'))
  const config = join(folder, 'config.capnp')
  writeFileSync(config, configOf(['worker.js', ...scripts.map(name => `marquetry/${name}`)], compatibilityDate))
  const program = createRequire(join(TOOL_FOLDER, 'package.json'))('workerd').default
  const server = spawn(program, ['serve', config, '--control-fd=3'], { stdio: ['ignore', 2, 2, 'pipe'] })
  const exited = once(server, 'exit')
  const [line] = await Promise.race([
    once(createInterface(server.stdio[3]), 'line'),
    exited.then(([code]) => Promise.reject(new Error(`workerd ended with ${code}`))),
  ])
  return {
    url: `http://127.0.0.1:${JSON.parse(line).port}`,
    async stop() {
      server.kill('SIGKILL')
      await exited
    },
  }
}
