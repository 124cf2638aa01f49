import type { DecryptionOptions, EncryptionOptions } from './options.js'

/** The options to write a temporary file and to read it back, with a key that is stored nowhere. */
export function throwawayKeys(): { encryption: EncryptionOptions; decryption: DecryptionOptions } {
  const key = crypto.getRandomValues(new Uint8Array(32))
  return { encryption: { footerKey: { key } }, decryption: { keys: () => key } }
}
