// A log must not lead a reader, or its credentials, out of the table.
import { mkdirSync, renameSync, symlinkSync } from 'node:fs'
import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { openDataset, openSplit } from '../../ts/index.ts'
import { folderMaker, rowsOf } from '../dataset/folders.js'
import { add, commits, ids, lines, logName, START } from './delta-logs.js'
import { serveFolder } from './folder-server.js'

const folderWith = folderMaker()
const outside = await folderWith({ secret: ids(7) })
const secret = pathToFileURL(`${outside}/secret`).pathname
const tableOf = (...paths) => folderWith({ a: ids(1), ...commits([...START, ...paths.map(path => add(path))]) })
const REFUSAL = { code: 'CORRUPT_METADATA', message: expect.stringContaining('allowedLocations') }

test.each([
  ['absolute', secret],
  ['a file URL', `file://${secret}`],
  ["Hadoop's file URL", `file:${secret}`],
  ['relative', `x/../../${basename(outside)}/secret`],
  ['escaped', `%2e%2E%2F${basename(outside)}/secret`],
])('a path outside that is %s is refused, unless its place is allowed', async (_, path) => {
  const root = await tableOf(path)
  await expect(rowsOf(root)).rejects.toMatchObject(REFUSAL)
  await expect(rowsOf(root, { allowedLocations: [`${outside}/sec`] })).rejects.toMatchObject(REFUSAL)
  expect(await rowsOf(root, { allowedLocations: [outside] })).toEqual([{ id: 7 }])
})

test.each(['', '.', '..\\a', 'a%00'])('the path %j is refused', async path => {
  await expect(rowsOf(await tableOf(path))).rejects.toMatchObject(REFUSAL)
})

test('links are followed only within the table', async () => {
  for (const [target, link, path] of [
    [`${outside}/secret`, 'link', 'link'],
    [outside, 'link', 'link/secret'],
  ]) {
    const root = await tableOf(path)
    symlinkSync(target, `${root}/${link}`)
    await expect(rowsOf(root)).rejects.toMatchObject(REFUSAL)
    expect(await rowsOf(root, { allowedLocations: [outside] })).toEqual([{ id: 7 }])
  }
  const root = await tableOf('link')
  symlinkSync('a', `${root}/link`)
  symlinkSync(root, `${root}-alias`)
  expect(await rowsOf(`${root}-alias`)).toEqual([{ id: 1 }])
  mkdirSync(`${root}-log`)
  renameSync(`${root}/${logName(0)}`, `${root}-log/0`)
  symlinkSync(`${root}-log/0`, `${root}/${logName(0)}`)
  await expect(rowsOf(root)).rejects.toMatchObject(REFUSAL)
})

test('a sidecar outside the table is refused', async () => {
  const root = await folderWith({
    [logName(0, 'checkpoint.a.json')]: lines([...START, { sidecar: { path: '../../../x' } }]),
  })
  await expect(rowsOf(root)).rejects.toMatchObject(REFUSAL)
})

test('headers and the query go to the table alone, also from a split', async () => {
  const other = await serveFolder(outside)
  const own = await serveFolder(await tableOf('a', `${other.url}/secret`))
  const [url, headers] = [`${own.url}?token=PRIVATE`, { 'x-key': 'PRIVATE' }]
  const error = await rowsOf(url, { headers }).catch(error => error)
  expect(error).toMatchObject(REFUSAL)
  expect(other.requests).toEqual([])

  const dataset = await openDataset(url, { headers, allowedLocations: [other.url] })
  const [split] = await dataset.splits()
  for (const each of [dataset, await openSplit(split, { headers })])
    expect((await each.read()).toRows()).toEqual([{ id: 1 }, { id: 7 }])
  expect(JSON.stringify([error.message, dataset.files, other.requests])).not.toContain('PRIVATE')
  expect(own.requests.filter(request => !request.url.endsWith('PRIVATE') || !request.headers['x-key'])).toEqual([])
})

test('a remote log reaches neither local files nor another prefix or bucket', async () => {
  for (const path of [`file://${secret}`, 's3://bucket/table2/a', 's3://other/table/a', '../a']) {
    const { url, s3, requests } = await serveFolder(await tableOf(path))
    await expect(rowsOf('s3://bucket/table', { s3 })).rejects.toMatchObject(REFUSAL)
    await expect(rowsOf(url)).rejects.toMatchObject(REFUSAL)
    expect(requests.filter(request => request.url.endsWith('/a'))).toEqual([])
  }
  const { s3 } = await serveFolder(await tableOf('s3a://bucket/table/a'))
  expect(await rowsOf('s3://bucket/table', { s3 })).toEqual([{ id: 1 }])
})

test('a plain file on a server costs no question about tables', async () => {
  const { url, requests } = await serveFolder(outside)
  expect(await rowsOf(`${url}/secret`)).toEqual([{ id: 7 }])
  expect(new Set(requests.map(request => request.url)).size).toBe(1)
})
