import { expect, test } from 'vitest'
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
