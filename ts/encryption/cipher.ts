// A module is one encrypted piece of a file: its length, a nonce, the ciphertext and, in GCM, a tag.
import { ParquetError } from '../support/errors.js'

/** By their number in the AAD. */
const MODULES = [
  'footer',
  'column metadata',
  'data page',
  'dictionary page',
  'data page header',
  'dictionary page header',
  'column index',
  'offset index',
  'Bloom filter header',
  'Bloom filter',
] as const
export type Module = (typeof MODULES)[number]

const LENGTH_BYTES = 4
const NONCE_BYTES = 12
const TAG_BYTES = 16
/** Past this many for one key, two random nonces are too likely to be the same (NIST SP 800-38D). */
const MAX_NONCES = 2 ** 32
export const SIGNATURE_BYTES = NONCE_BYTES + TAG_BYTES
export const GCM_OVERHEAD = LENGTH_BYTES + SIGNATURE_BYTES

type Bytes = Uint8Array<ArrayBuffer>
type WebKey = Awaited<ReturnType<typeof crypto.subtle.importKey>>

export interface Key {
  gcm: WebKey
  ctr: WebKey
  nonceCount: number
}

/** What all the modules of a file share. */
export interface FileIdentity {
  /** The AAD prefix, then the file's random identifier. */
  aad: Uint8Array
  hasCtrPages: boolean
}

export const randomBytes = (length: number): Bytes => crypto.getRandomValues(new Uint8Array(length))

export async function importKey(raw: Uint8Array): Promise<Key> {
  const copy = new Uint8Array(raw)
  try {
    const [gcm, ctr] = await Promise.all(
      ['AES-GCM', 'AES-CTR'].map(name => crypto.subtle.importKey('raw', copy, name, false, ['encrypt', 'decrypt'])),
    )
    return { gcm, ctr, nonceCount: 0 }
  } catch (cause) {
    const reason = `Web Crypto takes no ${8 * raw.length}-bit AES key here. A page needs HTTPS, and Chromium 128 or 256 bits.`
    throw new ParquetError('UNSUPPORTED', reason, { cause })
  }
}

/** With the length itself. Infinity if `bytes` ends inside the length. */
export function moduleLength(bytes: Uint8Array): number {
  if (bytes.length < LENGTH_BYTES) return Number.POSITIVE_INFINITY
  return LENGTH_BYTES + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true)
}

export const notAuthentic = (module: Module, byteOffset?: number): ParquetError =>
  new ParquetError(
    'DECRYPTION_FAILED',
    `The ${module} fails authentication: the key or the AAD prefix is wrong, or the file was altered.`,
    { byteOffset },
  )

/** One key at one place of a file: the footer, or a column chunk. */
export class Cipher {
  readonly file: FileIdentity
  readonly #key: Key
  readonly #ordinals: number[]

  constructor(file: FileIdentity, key: Key, ordinals: [] | [rowGroup: number, column: number] = []) {
    this.file = file
    this.#key = key
    this.#ordinals = ordinals
  }

  async seal(module: Module, plain: Uint8Array, page?: number): Promise<Uint8Array> {
    const nonce = this.#newNonce()
    const body = await this.#run('encrypt', module, nonce, plain, page)
    const sealed = new Uint8Array(LENGTH_BYTES + NONCE_BYTES + body.length)
    new DataView(sealed.buffer).setUint32(0, sealed.length - LENGTH_BYTES, true)
    sealed.set(nonce, LENGTH_BYTES)
    sealed.set(body, LENGTH_BYTES + NONCE_BYTES)
    return sealed
  }

  /** Of the module at the start of `bytes`. Undefined if it is cut short or not authentic. */
  async tryOpen(module: Module, bytes: Uint8Array, page?: number): Promise<Uint8Array | undefined> {
    const [start, end] = [LENGTH_BYTES + NONCE_BYTES, moduleLength(bytes)]
    if (end < start || end > bytes.length) return undefined
    const nonce = bytes.slice(LENGTH_BYTES, start)
    return this.#run('decrypt', module, nonce, bytes.subarray(start, end), page).catch(error =>
      error?.name === 'OperationError' ? undefined : Promise.reject(error),
    )
  }

  async open(module: Module, bytes: Uint8Array): Promise<Uint8Array> {
    const plain = await this.tryOpen(module, bytes)
    if (!plain) throw notAuthentic(module)
    return plain
  }

  /** The nonce and the tag that encrypting the footer gives. */
  async sign(footer: Uint8Array, nonce: Uint8Array = this.#newNonce()): Promise<Uint8Array> {
    const body = await this.#run('encrypt', 'footer', nonce, footer)
    return Uint8Array.of(...nonce, ...body.subarray(-TAG_BYTES))
  }

  async verify(footer: Uint8Array, signature: Uint8Array): Promise<void> {
    const expected = await this.sign(footer, signature.slice(0, NONCE_BYTES))
    // Every byte is compared, so that the time taken tells nothing.
    if (expected.reduce((differences, byte, at) => differences | (byte ^ signature[at]), 0))
      throw notAuthentic('footer')
  }

  #newNonce(): Bytes {
    if (this.#key.nonceCount++ < MAX_NONCES) return randomBytes(NONCE_BYTES)
    throw new ParquetError('LIMIT_EXCEEDED', 'One key may encrypt at most 2^32 modules. Write the rest with another.')
  }

  async #run(
    action: 'encrypt' | 'decrypt',
    module: Module,
    nonce: Uint8Array,
    input: Uint8Array,
    page?: number,
  ): Promise<Uint8Array> {
    const isCtr = this.file.hasCtrPages && module.endsWith('page')
    const parameters = isCtr
      ? { name: 'AES-CTR', counter: Uint8Array.of(...nonce, 0, 0, 0, 1), length: 32 }
      : { name: 'AES-GCM', iv: nonce as Bytes, additionalData: this.#aadOf(module, page) }
    return new Uint8Array(await crypto.subtle[action](parameters, this.#key[isCtr ? 'ctr' : 'gcm'], input as Bytes))
  }

  #aadOf(module: Module, page = 0): Bytes {
    const ordinals = module.startsWith('data page') ? [...this.#ordinals, page] : this.#ordinals
    const { aad: front } = this.file
    const aad = new Uint8Array(front.length + 1 + 2 * ordinals.length)
    aad.set(front)
    aad.set([MODULES.indexOf(module), ...ordinals.flatMap(ordinal => [ordinal & 255, ordinal >> 8])], front.length)
    return aad
  }
}

export function identify(hasCtrPages: boolean, ...parts: (Uint8Array | undefined)[]): FileIdentity {
  return { aad: Uint8Array.from(parts.flatMap(part => Array.from(part ?? []))), hasCtrPages }
}
