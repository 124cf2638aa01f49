// What reading and writing share of VariantEncoding.md.

export const VERSION = 1

/** Of arrays and objects within each other. */
export const MAX_DEPTH = 256
export const MAX_DECIMAL_DIGITS = 38

/** The low two bits of a value's first byte. */
export const Kind = { PRIMITIVE: 0, SHORT_STRING: 1, OBJECT: 2, ARRAY: 3 } as const

export const Primitive = {
  NULL: 0,
  TRUE: 1,
  FALSE: 2,
  INT8: 3,
  INT16: 4,
  INT32: 5,
  INT64: 6,
  DOUBLE: 7,
  DECIMAL4: 8,
  DECIMAL8: 9,
  DECIMAL16: 10,
  DATE: 11,
  MICROS: 12,
  ZONELESS_MICROS: 13,
  FLOAT: 14,
  BINARY: 15,
  STRING: 16,
  TIME: 17,
  NANOS: 18,
  ZONELESS_NANOS: 19,
  UUID: 20,
} as const

/** The header bit that says that the count takes four bytes. */
export const largeFlag = (isObject: boolean): number => (isObject ? 16 : 4)
