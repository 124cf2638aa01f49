import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { inRepository } from '../browser/site.js'
import { Project, recipe } from './project.js'

const TOUR = `require('./tour.cjs')(${JSON.stringify(inRepository('test/fixtures'))})
  .then(outcomes => require('node:fs').writeFileSync(process.env.OUTCOMES, JSON.stringify(outcomes)))`
const { files, commands } = recipe('Jest')
let project, inNode

async function outcomesOf(name, command) {
  await project.run(`OUTCOMES=${name}.json ${command}`)
  return JSON.parse(readFileSync(project.path(`${name}.json`), 'utf8'))
}

beforeAll(async () => {
  project = new Project({
    ...files,
    'tour.cjs': readFileSync(inRepository('test/set-ups/tour.cjs')),
    'tour.test.js': `test('the tour', () => ${TOUR}, 120_000)`,
    'main.cjs': TOUR,
  })
  inNode = await outcomesOf('plain', 'node main.cjs')
  expect(inNode['questions on native']).toMatch(/^\["native",\[\{"id":/)
})

test.each(['node', 'jsdom'])("Jest's %s environment gives what Node gives", async environment => {
  expect(await outcomesOf(environment, `${commands[0]} --env ${environment}`)).toEqual(inNode)
})

test.each([
  ['Bun', 'bun'],
  ['Deno', 'deno run --allow-read --allow-write --allow-env --allow-ffi'],
])('%s gives what Node gives', async (name, command) => {
  expect(await outcomesOf(name, `${command} main.cjs`)).toEqual(inNode)
})
