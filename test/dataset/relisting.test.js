import { renameSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { folderMaker, rowsOf } from './folders.js'

const between = vi.hoisted(() => ({ listingAndOpening: vi.fn() }))

vi.mock('../../ts/dataset/list/discover.ts', async original => {
  const actual = await original()
  const discover = async (...args) => {
    const found = await actual.discover(...args)
    between.listingAndOpening(found.members.at(-1).name)
    return found
  }
  return { ...actual, discover }
})

const folderWith = folderMaker()
const files = { 'k=1/f': [{ x: 1 }], 'k=2/f': [{ x: 2 }] }
const replace = path => renameSync(path, `${path}x`)

test('a file that goes between listing and opening makes the folder be listed again', async () => {
  for (let time = 0; time < 5; time++) between.listingAndOpening.mockImplementationOnce(replace)
  expect((await rowsOf(await folderWith(files))).map(row => row.x)).toEqual([1, 2])
})

test('a folder that never holds still is an error, not a dataset that lacks a file', async () => {
  between.listingAndOpening.mockImplementation(replace)
  await expect(rowsOf(await folderWith(files))).rejects.toMatchObject({ code: 'SOURCE_CHANGED' })
})
