import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { PYTHON } from '../../scripts/python.mjs'
import { writeParquet } from '../../ts/index.ts'
import { KEYS, LAYOUT, ROWS } from '../encryption/keys.js'
import { scratchFolder } from '../support/files.js'

const SCRIPT = fileURLToPath(new URL('decrypt.py', import.meta.url))
const scratch = scratchFolder()

/** With the key material that pyarrow expects, for a KMS whose wrapping is only Base64. */
const keyOf = masterKeyID => ({
  key: KEYS[masterKeyID],
  keyMetadata: JSON.stringify({
    keyMaterialType: 'PKMT1',
    internalStorage: true,
    isFooterKey: masterKeyID === 'footer',
    kmsInstanceID: 'DEFAULT',
    kmsInstanceURL: 'DEFAULT',
    masterKeyID,
    wrappedDEK: KEYS[masterKeyID].toString('base64'),
    doubleWrapping: false,
  }),
})

const columns = { name: keyOf('names'), tags: keyOf('tags'), kind: 'footer' }

test.each([
  ['one key', {}],
  ['column keys', { columns }],
  ['CTR pages', { columns, algorithm: 'AES_GCM_CTR_V1' }],
  ['a signed footer', { columns, plaintextFooter: true }],
  ['an AAD prefix', { columns, aadPrefix: 'part-one' }],
])('pyarrow reads a file with %s', async (name, settings) => {
  const encryption = { footerKey: keyOf('footer'), ...settings }
  await writeParquet(scratch(name), ROWS, { ...LAYOUT, codec: 'snappy', encryption })
  expect(JSON.parse(execFileSync(PYTHON, [SCRIPT, scratch(name)]))).toEqual(ROWS)
})
