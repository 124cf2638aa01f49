import { ParquetError, quote } from '../support/errors.js'

/** Writes `count` objects to `out` from `at` on, each with one value of every column. */
export type ObjectBuilder = (columns: ArrayLike<unknown>[], count: number, out: unknown[], at: number) => void

/** Past this, engines keep an object as a hash table however it is made. */
const MAX_LITERAL_KEYS = 1000

let canCompile = true

/** One object literal is several times faster than adding keys. Names enter the code only as JSON strings. */
function compile(names: string[]): ObjectBuilder {
  // In a literal, a plain "__proto__" key would set the prototype.
  const keys = names.map(name => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)))
  const body = `const [${names.map((_, k) => `c${k}`)}] = columns
    for (let i = 0; i < count; i++) out[at + i] = {${keys.map((key, k) => `${key}: c${k}[i]`)}}`
  return new Function('columns', 'count', 'out', 'at', body) as ObjectBuilder
}

function interpret(names: string[]): ObjectBuilder {
  // A copy of this has every key as its own already, so assigning "__proto__" is harmless.
  const template = Object.fromEntries(names.map(name => [name, null as unknown]))
  return (columns, count, out, at) => {
    for (let i = 0; i < count; i++) {
      const object = { ...template }
      for (let k = 0; k < names.length; k++) object[names[k]] = columns[k][i]
      out[at + i] = object
    }
  }
}

function createBuilder(names: string[]): ObjectBuilder {
  const seen = new Set<string>()
  for (const name of names) {
    if (seen.has(name)) {
      const reason = `Two fields are named ${quote(name)}, so they cannot be keys of one object. Ask for one by its position.`
      throw new ParquetError('AMBIGUOUS_COLUMN', reason)
    }
    seen.add(name)
  }
  if (canCompile && names.length <= MAX_LITERAL_KEYS) {
    try {
      return compile(names)
    } catch {
      // A Content Security Policy forbids it; asking again would only fill the console.
      canCompile = false
    }
  }
  return interpret(names)
}

const builders = new WeakMap<object, ObjectBuilder>()

export function objectBuilder(fields: { name: string }[]): ObjectBuilder {
  const builder = builders.get(fields) ?? createBuilder(fields.map(field => field.name))
  builders.set(fields, builder)
  return builder
}
