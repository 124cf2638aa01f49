import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync } from 'node:fs'
import { createServer } from 'node:net'
import { relative } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { inRepository } from '../browser/site.js'
import { scratchFolder } from '../support/files.js'
import { outputOf } from './browsers.js'
import { Project, recipe } from './project.js'

const NEXT = inRepository('test/set-ups/node_modules/next/dist/bin/next')
const LAYOUT = 'export default ({ children }) => <html><body>{children}</body></html>'
const { files, commands } = recipe('Next.js')
const { 'next.config.mjs': external, ...app } = files
const inScratch = scratchFolder()

/** Resolves to the origin of the server, which ends with the test. */
async function start(project, args, env) {
  const options = { cwd: project.folder, env: { ...project.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] }
  const server = spawn(process.execPath, args, options)
  const exited = once(server, 'exit')
  onTestFinished(() => server.kill('SIGKILL') && exited)
  for await (const line of createInterface(server.stdout)) {
    const [origin] = line.match(/http:\/\/127\.0\.0\.1:\d+/) ?? []
    if (origin) return origin
  }
  throw new Error('The server ended before it listened.')
}

/** A standalone server takes port 0 to mean 3000. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

async function build(flag, config) {
  const project = new Project({ ...app, 'app/layout.js': LAYOUT, ...config })
  expect(await project.run(`${commands[0]} ${flag}`)).not.toMatch(/node_modules\/marquetry/)
  return project
}

async function expectToServe(origin, backend) {
  expect(await (await fetch(`${origin}/api`)).text()).toBe(`Oslo, read by ${backend}`)
  expect(await outputOf(origin)).toBe('Oslo, read by wasm')
}

test.each(['--turbopack', '--webpack'])('Next.js %s, with no configuration', async flag => {
  const project = await build(flag)
  await expectToServe(await start(project, [NEXT, 'start', '--hostname', '127.0.0.1', '--port', '0']), 'ts')
})

test.each(['--turbopack', '--webpack'])('Next.js %s, with the addon, as a standalone server', async flag => {
  const project = await build(flag, { 'next.config.mjs': external.replace('{', "{ output: 'standalone',") })
  // Away from the project, so that only the files that Next.js traced are there.
  cpSync(project.path('.next/standalone'), inScratch(flag), { recursive: true, verbatimSymlinks: true })
  const copy = inScratch(`${flag}/${relative(inRepository(''), project.folder)}`)
  cpSync(project.path('.next/static'), `${copy}/.next/static`, { recursive: true })
  await expectToServe(
    await start(project, [`${copy}/server.js`], { HOSTNAME: '127.0.0.1', PORT: await freePort() }),
    'native',
  )
})
