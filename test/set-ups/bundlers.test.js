import { expect, test } from 'vitest'
import { BROWSERS, outputOf, serveFolder } from './browsers.js'
import { Project, recipe } from './project.js'

test.each(['Vite', 'A worker under Vite', 'webpack'])('%s', async heading => {
  const { files, commands } = recipe(heading)
  const project = new Project({ 'index.html': recipe('Vite').files['index.html'], ...files })
  await project.run(commands[0])
  const { page } = await serveFolder(project.path('dist'))
  for (const browser of BROWSERS) expect(await outputOf(page, browser), browser).toBe('Oslo, read by wasm')
})
