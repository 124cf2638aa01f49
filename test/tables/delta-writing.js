// Looks into Delta tables, and commits to them as another program would.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openDataset } from '../../ts/index.ts'

const commitFile = (folder, version) => join(folder, '_delta_log', `${String(version).padStart(20, '0')}.json`)

export const versionCount = folder =>
  readdirSync(join(folder, '_delta_log')).filter(name => /^\d+\.json$/.test(name)).length

/** The actions of one kind in a commit, by default the last. */
export const actionsIn = (folder, kind, version = versionCount(folder) - 1) =>
  readFileSync(commitFile(folder, version), 'utf8')
    .trim()
    .split('\n')
    .flatMap(line => JSON.parse(line)[kind] ?? [])

export function commit(folder, ...actions) {
  mkdirSync(join(folder, '_delta_log'), { recursive: true })
  writeFileSync(commitFile(folder, versionCount(folder)), actions.map(action => JSON.stringify(action)).join('\n'))
}

export const column = (name, type, metadata = {}, nullable = true) => ({ name, type, nullable, metadata })

/** Makes a table without rows, or defines one anew. */
export function define(folder, { fields = [column('id', 'double')], configuration = {}, protocol, features }) {
  const schemaString = JSON.stringify({ type: 'struct', fields })
  const byFeatures = features && { minWriterVersion: 7, writerFeatures: features }
  commit(
    folder,
    { protocol: { minReaderVersion: 1, minWriterVersion: 2, ...byFeatures, ...protocol } },
    { metaData: { id: 'x', format: { provider: 'parquet' }, schemaString, partitionColumns: [], configuration } },
  )
  return folder
}

export const columnsIn = (folder, version) => JSON.parse(actionsIn(folder, 'metaData', version)[0].schemaString).fields

export const filesIn = folder =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter(entry => entry.isFile() && !entry.parentPath.endsWith('_delta_log'))
    .map(entry => entry.name)

export async function rowsIn(location, options) {
  const dataset = await openDataset(location, options)
  const rows = (await dataset.read()).toRows()
  await dataset.close()
  return rows.sort((a, b) => Number(a.id) - Number(b.id))
}

export const idsIn = async (location, options) => (await rowsIn(location, options)).map(row => Number(row.id))

export const withIds = (ids, rest) => ids.map(id => ({ id, ...rest }))
