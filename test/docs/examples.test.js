// Runs the examples of the users' pages as a user would. README.md in this folder has the notation.
import { execFile } from 'node:child_process'
import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, delimiter, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchFolder } from '../support/files.js'
import { examplesOf, pages, readPage, root } from './markdown.js'

/** Pages that report measurements or list things, and teach no task. */
const WITHOUT_TASK = /^docs\/(contributing\/|performance|benchmark-results|left-out)/

const inScratch = scratchFolder()

function write(path, text, options) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text, options)
}

/** A project that has the package, its command and the sample. */
function newProject(name) {
  const folder = inScratch(name)
  const path = file => join(folder, file)
  write(path('package.json'), '{ "type": "module" }')
  const command = `#!/bin/sh\nexec "${process.execPath}" "${join(root, 'dist/node/cli.js')}" "$@"\n`
  write(path('node_modules/.bin/marquetry'), command, { mode: 0o755 })
  // The real npx takes longer to start than most examples take to run.
  write(path('node_modules/.bin/npx'), '#!/bin/sh\nexec "$@"\n', { mode: 0o755 })
  symlinkSync(root, path('node_modules/marquetry'), 'junction')
  copyFileSync(join(root, 'samples/orders.parquet'), path('orders.parquet'))
  return { folder, path }
}

function run({ language, code }, { folder, path }, env) {
  const PATH = [path('node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter)
  const options = { cwd: folder, timeout: 30_000, env: { ...process.env, PATH, FORCE_COLOR: '0', TZ: 'UTC', ...env } }
  if (language === 'js') write(path('example.mjs'), code)
  const command = language === 'js' ? [process.execPath, ['example.mjs']] : ['sh', ['-ec', `exec 2>&1\n${code}`]]
  return new Promise(resolve => {
    execFile(...command, options, (error, stdout, stderr) => resolve({ failed: !!error, printed: stdout + stderr }))
  })
}

const wordsOf = text => text.trim().split(/\s+/).join(' ')

/** Spaces and line breaks do not count, and `…` stands for any text. */
function expectOutput(printed, shown, place) {
  const parts = wordsOf(shown).split(/ ?… ?/)
  const pattern = parts.map(part => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('.*')
  if (!new RegExp(`^${pattern}$`).test(wordsOf(printed))) expect.soft(printed, place).toBe(shown)
}

async function checkPage(page) {
  const name = basename(page, '.md')
  const fixtures = existsSync(join(root, `test/docs/pages/${name}.js`)) ? await import(`./pages/${name}.js`) : {}
  if (fixtures.testedBy) return expect(readPage(fixtures.testedBy)).toContain(basename(page))

  const examples = examplesOf(readPage(page))
  const opening = examples.find(example => !example.file)
  expect(opening?.runs && !!opening.output, `${page} must open with an example and its output`).toBe(true)

  const project = newProject(name)
  for (const dependency of fixtures.packages ?? []) {
    const link = project.path(`node_modules/${dependency}`)
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(join(root, 'node_modules', dependency), link, 'junction')
  }
  const { env, replace = {}, close } = (await fixtures.setUp?.(project)) ?? {}
  const local = text => Object.entries(replace).reduce((result, [from, to]) => result.replaceAll(from, to), text)
  try {
    for (const example of examples) {
      const code = local(example.code)
      if (example.file) write(project.path(example.file), code)
      if (!example.runs) continue
      const place = `${page}:${example.line}`
      const { failed, printed } = await run({ ...example, code }, project, env)
      expect.soft(failed, `${place} printed:\n${printed}`).toBe(example.fails)
      if (example.output && failed === example.fails) expectOutput(printed, local(example.output), place)
    }
  } finally {
    await close?.()
  }
}

test.each(pages.filter(page => !WITHOUT_TASK.test(page)))('%s', checkPage)
