import { readdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { expectSameMetadata, expectSameValues } from '../compat/hyparquet-compare.js'
import { fixture } from '../support/files.js'

const SUFFIX = '.json.gz'

describe.each(process.env.MARQUETRY_CONFORMANCE?.split(delimiter) ?? [fixture('.')])('as hyparquet in %s', folder => {
  const names = readdirSync(folder).flatMap(name => (name.endsWith(SUFFIX) ? [name.slice(0, -SUFFIX.length)] : []))
  test('there are files', () => expect(names).not.toEqual([]))
  test.each(names)('values of %s', name => expectSameValues(join(folder, name)))
  test.each(names)('metadata of %s', name => expectSameMetadata(join(folder, name)))
})
