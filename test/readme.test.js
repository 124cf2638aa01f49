import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { scratchFolder } from './support/files.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const readme = readFileSync(`${root}README.md`, 'utf8')
const examples = [...readme.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code)
const commands = [...readme.matchAll(/^npx marquetry (.*)$/gm)].map(([, command]) => command)

// A user's project, so that examples which write leave the checkout alone.
const inProject = scratchFolder()
mkdirSync(inProject('node_modules'))
symlinkSync(root, inProject('node_modules/marquetry'))
cpSync(`${root}samples`, inProject('samples'), { recursive: true })
const options = { cwd: inProject('.'), encoding: 'utf8' }

test('the README has examples and commands', () => {
  expect(examples.length * commands.length).toBeGreaterThan(0)
})

test.each(examples)('example %# runs and prints what it found', code => {
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', code], options)
  expect(output).toMatch(/\d/)
  expect(output).not.toMatch(/undefined|^\[]$/m)
})

test.each(commands)('marquetry %s', command => {
  expect(execFileSync('sh', ['-c', `"${process.execPath}" "${root}dist/node/cli.js" ${command}`], options)).not.toBe('')
})
