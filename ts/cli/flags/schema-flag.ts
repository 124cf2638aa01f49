import { readFile } from 'node:fs/promises'
import type { FieldDescription, SchemaDescription } from '../../index.js'
import { badValue } from './arguments.js'

const EXPECTED = 'name:type pairs, as in zip:string,price:decimal(10,2), or a .json file'

/** Types are spelt as they are printed. */
function fieldOf(pair: string): FieldDescription {
  const [, name, type, first, second] = /^(.+?):\s*(\w+)(?:\((\w+)(?:, ?([\w/:+-]+))?\))?$/s.exec(pair.trim()) ?? []
  if (!name) throw badValue('--schema', EXPECTED, pair)
  const field = { name, type, nullable: true } as FieldDescription
  if (type === 'duration') return { ...field, type: 'int64', duration: (first ?? 'us') as FieldDescription['duration'] }
  if (first === undefined) return field
  if (type === 'decimal') return { ...field, precision: Number(first), scale: Number(second ?? 0) }
  if (type === 'binary') return { ...field, typeLength: Number(first) }
  const timeZone = second?.toUpperCase() === 'UTC' ? undefined : second
  return { ...field, unit: first as FieldDescription['unit'], utc: second !== undefined, timeZone }
}

export async function schemaOf(text: string | undefined): Promise<SchemaDescription | undefined> {
  if (text === undefined) return undefined
  if (!text.endsWith('.json')) return { fields: text.split(/,(?![^(]*\))/).map(fieldOf) }
  const json = await readFile(text, 'utf8')
  try {
    return JSON.parse(json.trim())
  } catch {
    throw badValue('--schema', 'a file of valid JSON', text)
  }
}
