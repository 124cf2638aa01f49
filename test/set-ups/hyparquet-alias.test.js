// The aliases of docs/drop-in.md, under a package that imports both hyparquet and one of its inner files.
import { expect, test } from 'vitest'
import { outputOf, serveFolder } from './browsers.js'
import { Project, recipe } from './project.js'

const { files } = recipe('Under a package that imports hyparquet', 'drop-in.md')

const LIBRARY = {
  'node_modules/library/package.json': '{ "type": "module", "exports": "./index.js" }',
  'node_modules/library/index.js': `export { parquetReadObjects } from 'hyparquet'
    export { ParquetTypes } from 'hyparquet/src/constants.js'`,
  'round-trip.js': `import { parquetReadObjects, ParquetTypes } from 'library'
    import * as ours from 'marquetry/hyparquet'
    export async function roundTrip() {
      const file = await ours.parquetWriteBuffer({ columnData: [{ name: 'city', data: ['Oslo'] }] })
      const [{ city }] = await parquetReadObjects({ file })
      return [city, parquetReadObjects === ours.parquetReadObjects, ParquetTypes[0]].join()
    }`,
  'package.json': '{ "type": "module" }',
}
const EXPECTED = 'Oslo,true,BOOLEAN'

test.each([
  ['Vite', 'vite.config.js'],
  ['webpack', 'webpack.config.js'],
])('in %s', async (heading, config) => {
  const page = recipe(heading)
  const project = new Project({ ...page.files, ...LIBRARY, [config]: files[config] })
  await project.run(page.commands[0])
  expect(await outputOf((await serveFolder(project.path('dist'))).page)).toBe(EXPECTED)
})

test('in Node', async () => {
  const project = new Project({ ...recipe('Bun').files, ...LIBRARY, ...files })
  expect(await project.run('node --import ./register.mjs main.js')).toBe(`${EXPECTED}\n`)
})
