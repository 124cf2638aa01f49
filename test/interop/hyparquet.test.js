import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { expectSameMetadata, expectSameValues } from '../compat/hyparquet-compare.js'
import { FOLDERS_WITH_VALUES } from '../support/corpus.js'

const SUFFIX = '.json.gz'

describe.each(FOLDERS_WITH_VALUES)('as hyparquet in %s', folder => {
  const names = readdirSync(folder).flatMap(name => (name.endsWith(SUFFIX) ? [name.slice(0, -SUFFIX.length)] : []))
  test('there are files', () => expect(names).not.toEqual([]))
  test.each(names)('values of %s', name => expectSameValues(join(folder, name)))
  test.each(names)('metadata of %s', name => expectSameMetadata(join(folder, name)))
})
