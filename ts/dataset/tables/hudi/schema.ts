// A table's columns at one commit.
import { childrenOf, type Field } from '../../../format/fields.js'
import { messageOf, ParquetError, quote } from '../../../support/errors.js'
import { resolveFields } from '../../../write/schema/fields.js'
import type { FieldDescription } from '../../../write/schema/schema-builder.js'
import { finderIn } from '../../schema/names.js'
import type { TableStorage } from '../storage/storage.js'
import { describeFields, parseRecordSchema } from './avro-fields.js'
import type { Commit } from './commits.js'
import { unsupported } from './properties.js'
import type { View } from './slices.js'
import { compareText, parseJson } from './timeline.js'

export const RECORD_KEY = '_hoodie_record_key'
const META_FIELDS = [
  '_hoodie_commit_time',
  '_hoodie_commit_seqno',
  RECORD_KEY,
  '_hoodie_partition_path',
  '_hoodie_file_name',
]
const SCHEMA_FOLDER = '.hoodie/.schema'
/** These record the schema from when they were planned, which a write may have changed since. */
const TABLE_SERVICES = new Set(['CLUSTER', 'COMPACT', 'LOG_COMPACT', 'INDEX'])

const textField = (name: string): FieldDescription => ({ name, type: 'string', nullable: true })

function newestSchema({ commits, config }: View): string | undefined {
  const stating = commits.filter(({ schema }) => schema).sort((a, b) => compareText(a.completionTime, b.completionTime))
  const isWrite = ({ operation = '' }: Commit): boolean => !TABLE_SERVICES.has(operation)
  return (stating.findLast(isWrite) ?? stating.at(-1))?.schema ?? config.createSchema
}

export function fieldsOf(storage: TableStorage, view: View, hasFiles: boolean): Field[] {
  const json = newestSchema(view)
  if (!json && hasFiles) throw storage.damaged('no commit of its active timeline states a schema')
  try {
    const own = json ? describeFields(parseRecordSchema(json), storage.options.limits) : []
    const { fields, isDropped } = view.config.partitioning
    const findOwn = finderIn(own, own)
    const dropped = isDropped ? fields.map(({ name }) => name).filter(name => !findOwn(name)) : []
    const rest = own.filter(({ name }) => !META_FIELDS.includes(name))
    return resolveFields([...META_FIELDS.map(textField), ...rest, ...dropped.map(textField)])
  } catch (error) {
    if (error instanceof ParquetError && error.code !== 'INVALID_ARGUMENT') throw error
    throw storage.damaged(`its schema cannot be read (${messageOf(error)})`)
  }
}

/** Hudi before 1.1 could label milliseconds as microseconds in a file. Converting those would give times in 1970. */
export function refuseMislabelledTimes(fields: Field[], stored: Field[]): void {
  const findStored = finderIn(stored, fields)
  for (const field of fields) checkUnit(field, findStored(field.name))
}

function checkUnit(field: Field, stored: Field | undefined): void {
  if (!stored || stored.type !== field.type) return
  if (field.type === 'timestamp' && field.unit === 'ms' && stored.type === 'timestamp' && stored.unit === 'us')
    throw unsupported(`a file that labels the milliseconds of ${quote(field.name)} as microseconds`)
  const [children, storedChildren] = [childrenOf(field), childrenOf(stored)]
  if (field.type === 'struct') refuseMislabelledTimes(children, storedChildren)
  else for (const [index, child] of children.entries()) checkUnit(child, storedChildren[index])
}

/** A type of Hudi's own schemas, in which each field has an id. */
interface TypeWithIds {
  fields?: { id?: number; name?: string; type?: TypeWithIds }[]
  element?: TypeWithIds
  value?: TypeWithIds
}

function* idsIn(type: TypeWithIds | undefined, path: string, depthLeft: number): Generator<[unknown, string]> {
  if (!type || depthLeft < 0) return
  yield* idsIn(type.element ?? type.value, path, depthLeft - 1)
  for (const field of Array.isArray(type.fields) ? type.fields : []) {
    yield [field?.id, `${path}${field?.name}`]
    yield* idsIn(field?.type, `${path}${field?.name}.`, depthLeft - 1)
  }
}

/** Columns are found by name. Under schema-on-read that holds only while each name has kept to one field. */
export async function refuseRenames(storage: TableStorage, { includes }: View): Promise<void> {
  const names = (await storage.list(SCHEMA_FOLDER)).map(({ name }) => name)
  const newest = names
    .filter(name => /^\d+(_\d+)?\.schemacommit$/.test(name) && includes(name.split(/[_.]/)[0]))
    .sort()
    .at(-1)
  if (!newest) return
  const path = `${SCHEMA_FOLDER}/${newest}`
  const { schemas } = parseJson<{ schemas?: TypeWithIds[] }>(storage, await storage.read(path), path)
  if (!Array.isArray(schemas)) throw storage.damaged('its history of schemas is no list', path)
  const [nameOfId, idOfName] = [new Map<unknown, string>(), new Map<string, unknown>()]
  for (const schema of schemas) {
    for (const [id, name] of idsIn(schema, '', storage.options.limits.schemaDepth)) {
      if ((nameOfId.get(id) ?? name) !== name || (idOfName.get(name) ?? id) !== id)
        throw unsupported(`a column that schema-on-read has renamed, or dropped and added again (${quote(name)})`)
      nameOfId.set(id, name)
      idOfName.set(name, id)
    }
  }
}
