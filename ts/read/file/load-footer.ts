import type { DecryptionOptions } from '../../encryption/options.js'
import { ARROW_SCHEMA_KEY, Footer, MAGIC_BYTES, PANDAS_KEY, type SchemaMemo } from '../../format/footer.js'
import type { Renamer } from '../../format/schema.js'
import { type ByteSource, type Requester, TAIL_BYTES } from '../../io/source.js'
import { viewOf } from '../../support/bytes.js'
import { ParquetError } from '../../support/errors.js'
import { lazy } from '../../support/lazy.js'
import { checkLimit, type Limits } from '../../support/limits.js'
import { inTurn } from '../../support/turns.js'
import { withCorrections } from './correction.js'

const loadDecrypt = lazy(() => import('../../encryption/decrypt.js'))
const loadDiagnose = lazy(() => import('./diagnose.js'))
const loadTraits = lazy(() => import('../../format/traits.js'))

/** The footer's length, then the magic. */
const TRAILER_BYTES = 4 + MAGIC_BYTES
const SNIFFED_BYTES = 64

const latin1 = (bytes: Uint8Array): string => Reflect.apply(String.fromCharCode, null, bytes)

async function readInto(
  target: Uint8Array,
  source: ByteSource,
  byteOffset: number,
  requester: Requester,
): Promise<Uint8Array> {
  if (target.length > 0) await source.read(byteOffset, target, requester)
  return target
}

/** With `keepsWhole`, the source stays in memory, and the footer needs no bytes of its own. */
export async function loadFooter(
  source: ByteSource,
  requester: Requester,
  { limits, decryption, renamer }: { limits: Limits; decryption?: DecryptionOptions; renamer?: Renamer },
  schemas?: SchemaMemo,
  keepsWhole = false,
): Promise<Footer> {
  const tailOffset = Math.max(source.byteLength - TAIL_BYTES, 0)
  const tail =
    source.whole?.subarray(tailOffset) ??
    (await readInto(new Uint8Array(source.byteLength - tailOffset), source, tailOffset, requester))

  const magic = source.byteLength < MAGIC_BYTES + TRAILER_BYTES ? '' : latin1(tail.subarray(-MAGIC_BYTES))
  const isSealed = magic === 'PARE'
  if (isSealed && !decryption) throw new ParquetError('ENCRYPTED', 'The file is encrypted. Pass the decryption option.')
  if (magic !== 'PAR1' && !isSealed)
    throw (await loadDiagnose()).diagnose(
      latin1(await readInto(new Uint8Array(Math.min(source.byteLength, SNIFFED_BYTES)), source, 0, requester)),
    )

  const byteLength = viewOf(tail).getUint32(tail.length - TRAILER_BYTES, true)
  const byteOffset = source.byteLength - TRAILER_BYTES - byteLength
  if (byteOffset < MAGIC_BYTES) {
    const reason = `The footer is damaged: it claims ${byteLength} bytes of a file of ${source.byteLength}.`
    throw new ParquetError('CORRUPT_METADATA', reason, { byteOffset: source.byteLength - TRAILER_BYTES })
  }
  checkLimit(limits, 'footerBytes', byteLength, 'The footer has')

  let bytes = tail.subarray(Math.max(byteOffset - tailOffset, 0), -TRAILER_BYTES)
  if (byteOffset < tailOffset) {
    const whole = new Uint8Array(byteLength)
    whole.set(bytes, tailOffset - byteOffset)
    await readInto(whole.subarray(0, tailOffset - byteOffset), source, byteOffset, requester)
    bytes = whole
  } else if (!keepsWhole) bytes = bytes.slice()
  const footer = decryption
    ? await (await loadDecrypt()).decryptFooter(bytes, isSealed, decryption, byteOffset, limits, schemas)
    : await inTurn(() => new Footer(bytes, byteOffset, limits, schemas))
  const traits =
    (footer.storedValue(ARROW_SCHEMA_KEY) ?? footer.storedValue(PANDAS_KEY)) && (await loadTraits()).traitsOf(footer)
  if (traits?.size) footer.addTraits(traits, schemas)
  if (renamer) footer.rename(renamer)
  return withCorrections(footer)
}
