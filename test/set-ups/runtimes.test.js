import { expect, onTestFinished, test } from 'vitest'
import { announce } from '../../ts/dataset/journal/owners.ts'
import { Project, recipe } from './project.js'

test('Bun', async () => {
  const { files, commands } = recipe('Bun')
  expect(await new Project(files).run(commands[0])).toBe('Oslo, read by native\n')
})

test('Deno', async () => {
  const project = new Project(recipe('Bun').files)
  const [command] = recipe('Deno').commands
  expect(await project.run(command)).toBe('Oslo, read by native\n')
  expect(await project.run(command.replace(' --allow-ffi', ''))).toBe('Oslo, read by wasm\n')
})

test.each(['', '--allow-sys'])("Deno appends, and respects another process's lock, with the flags '%s'", async flag => {
  const project = new Project({
    'main.js': `import { compact, writeDataset } from 'marquetry'
      for (const x of [1, 2]) await writeDataset('data', [{ x }])
      console.log(await compact('data').catch(error => error.code))`,
  })
  onTestFinished((await announce(project.path('data'), 'exclusive')).leave)
  const command = recipe('Deno').commands[0].replace('main.js', `--allow-write ${flag} main.js`)
  expect(await project.run(command)).toBe('LOCKED\n')
})
