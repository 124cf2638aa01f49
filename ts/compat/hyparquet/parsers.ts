import type { PrimitiveField } from '../../format/fields.js'
import { floorDivide } from '../../format/numbers.js'
import { ParquetError } from '../../support/errors.js'
import { bytesConverter } from '../../table/scalars.js'
import { MILLISECONDS_PER_DAY } from '../../table/timestamp.js'
import { wkbToGeoJson } from './geometry.js'
import type { ParquetParsers } from './types.js'

const lenientUtf8 = new TextDecoder('utf-8', { ignoreBOM: true })
const formatUuid = bytesConverter({ type: 'uuid' } as PrimitiveField, {})

function jsonFromBytes(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(lenientUtf8.decode(bytes))
  } catch (cause) {
    throw new ParquetError('INVALID_VALUE', 'A value is not valid JSON. Pass parsers.jsonFromBytes to read it.', {
      cause,
    })
  }
}

export const DEFAULT_PARSERS: ParquetParsers = {
  timestampFromMilliseconds: ticks => new Date(Number(ticks)),
  timestampFromMicroseconds: ticks => new Date(Number(floorDivide(ticks, 1000n))),
  timestampFromNanoseconds: ticks => new Date(Number(floorDivide(ticks, 1_000_000n))),
  dateFromDays: days => new Date(days * MILLISECONDS_PER_DAY),
  stringFromBytes: bytes => lenientUtf8.decode(bytes),
  jsonFromBytes,
  uuidFromBytes: bytes => formatUuid(bytes, 0, 16),
  geometryFromBytes: wkbToGeoJson,
  geographyFromBytes: wkbToGeoJson,
}

export const parserOf = <Name extends keyof ParquetParsers>(
  name: Name,
  parsers?: Partial<ParquetParsers>,
): ParquetParsers[Name] => parsers?.[name] ?? DEFAULT_PARSERS[name]
