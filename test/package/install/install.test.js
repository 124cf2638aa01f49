// Real installs into empty folders. They need the registry, a full build, and `bash scripts/build-prebuilt.sh`.
import { cpSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { nodeFileTrace } from '@vercel/nft'
import { beforeAll, expect, test } from 'vitest'
import { inRepository } from '../../browser/site.js'
import { scratchFolder } from '../../support/files.js'
import { Project, sampleRowCount } from './project.js'

const MAX_INSTALLED_BYTES = 6_000_000
const NO_COMPILER = { CC: 'no-such-compiler', CXX: 'no-such-compiler' }
const OWN_ADDON = 'node_modules/marquetry/build/Release/marquetry.node'
const inScratch = scratchFolder()
let tarball

beforeAll(async () => {
  tarball = await new Project(inScratch('packing')).pack(inRepository(''))
})

async function withTarball(name, env, ...args) {
  const project = new Project(inScratch(name), env)
  await project.install(tarball, ...args)
  return project
}

async function withUnusableAddon(name, env) {
  const project = await withTarball(name, env, '--ignore-scripts')
  writeFileSync(project.path(OWN_ADDON), 'built for another platform'.repeat(10))
  return project
}

async function withPlatformPackage(name, arch) {
  const project = await withTarball(name, NO_COMPILER, '--ignore-scripts')
  // npm refuses another architecture's package unless forced.
  await project.install('--ignore-scripts', '--force', await project.pack(inRepository(`.cache/npm/linux-${arch}-gnu`)))
  rmSync(project.path(OWN_ADDON))
  return project
}

/** The npm registry has Node's builds as packages. */
async function installNode(arch, version) {
  const project = new Project(inScratch(`node-${arch}-${version}`))
  await project.install('--ignore-scripts', '--force', `node-linux-${arch}@${version}`)
  return project.path(`node_modules/node-linux-${arch}/bin/node`)
}

/** Resolves to why the addon did not load, if it did not. */
async function expectToWorkOn(backend, project) {
  const outcome = await project.roundTrip()
  expect(outcome).toMatchObject({ backend, rows: sampleRowCount })
  expect(await project.rowCountByCommand(backend)).toBe(sampleRowCount)
  return outcome.statuses[0].reason
}

function expectSmall(project) {
  const folder = project.path('node_modules')
  const files = readdirSync(folder, { recursive: true }).map(path => statSync(join(folder, path)))
  const bytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0)
  console.log(`Installed: ${bytes} bytes`)
  expect(bytes).toBeLessThan(MAX_INSTALLED_BYTES)
}

test('the tarball reads natively, in under 6 MB', async () => {
  const project = await withTarball('plain')
  await expectToWorkOn('native', project)
  expectSmall(project)
})

test('the tarball needs neither a compiler nor its scripts', async () => {
  const project = await withTarball('no-scripts', NO_COMPILER, '--ignore-scripts')
  await expectToWorkOn('native', project)
  // From a lockfile, npm decides differently which scripts to run.
  await project.run('npm', 'ci', '--no-audit')
  await expectToWorkOn('native', project)
})

test('with no usable addon and no compiler it reads on WASM, then on TS, and says why', async () => {
  const project = await withUnusableAddon('fallback', NO_COMPILER)
  expect(await expectToWorkOn('wasm', project)).toMatch(/is not installed; .* own addon did not load .*npm rebuild/)
  await project.run('npm', 'rebuild', 'marquetry')
  expect(await expectToWorkOn('wasm', project)).toMatch(/compiling it failed: .*no-such-compiler did not run/)
  rmSync(project.path('node_modules/marquetry/dist/browser/marquetry.wasm'))
  await expectToWorkOn('ts', project)
})

test('with no usable addon it compiles one', async () => {
  const project = await withUnusableAddon('source')
  await project.run('npm', 'rebuild', 'marquetry')
  await expectToWorkOn('native', project)
  expectSmall(project)
})

test('a git URL reads natively, and on WebAssembly', async () => {
  const project = new Project(inScratch('git'))
  // A repository of the working tree, so that this tests what is not committed yet too.
  const repository = inScratch('repository')
  const listing = await project.run('git', '-C', inRepository(''), 'ls-files', '-zco', '--exclude-standard')
  for (const path of listing.split('\0').filter(Boolean)) cpSync(join(inRepository(''), path), join(repository, path))
  const git = ['git', '-C', repository, '-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']]) await project.run(...git, ...args)
  await project.install(`git+${pathToFileURL(repository)}`)
  await expectToWorkOn('native', project)
  expect(await project.rowCountByCommand('wasm')).toBe(sampleRowCount)
})

test('a platform package is loaded, and a file tracer finds it and the WASM', async () => {
  const project = await withPlatformPackage('platform', process.arch)
  await expectToWorkOn('native', project)
  const { fileList } = await nodeFileTrace([project.path('round-trip.mjs')], { base: project.folder })
  expect([...fileList]).toEqual(
    expect.arrayContaining([
      `node_modules/marquetry-linux-${process.arch}-gnu/marquetry.linux-${process.arch}-gnu.node`,
      'node_modules/marquetry/dist/browser/marquetry.wasm',
      'node_modules/marquetry/dist/browser/encode.wasm',
      'node_modules/marquetry/dist/browser/query.wasm',
    ]),
  )
})

test("the other architecture's platform package works under emulation", async () => {
  const [arch, machine] = process.arch === 'x64' ? ['arm64', 'aarch64'] : ['x64', 'x86_64']
  const project = await withPlatformPackage('emulated', arch)
  const node = [`qemu-${machine}`, '-L', `/usr/${machine}-linux-gnu`, await installNode(arch, '20')]
  expect(await project.roundTrip(node)).toMatchObject({ backend: 'native', rows: sampleRowCount })
})

test('the newest Node runs it', async () => {
  const node = await installNode(process.arch, 'latest')
  const project = await withTarball('newest', { PATH: `${dirname(node)}:${process.env.PATH}` })
  console.log(`Newest Node: ${await project.run('node', '--version')}`)
  const { statuses, ...outcome } = await project.roundTrip([node])
  expect(outcome).toEqual({ backend: 'native', rows: sampleRowCount })
  expect(statuses.map(status => status.loaded)).toEqual([true, true, true])
  expect(await project.rowCountByCommand('wasm')).toBe(sampleRowCount)
})
