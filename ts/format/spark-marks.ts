// What a footer says of the calendar in which Spark stored dates and times.
import type { Footer } from './footer.js'

export interface SparkMarks {
  /** Whether DATE and TIMESTAMP are in the hybrid calendar, which is Julian before 15 October 1582. */
  hybridDateTime: boolean
  hybridInt96: boolean
  timeZone: string | undefined
}

/** The versions and keys are those of Spark's `DataSourceUtils`, which also compares versions as text. */
export function sparkMarksOf({ raw: { keyValues = [], createdBy = '' } }: Footer): SparkMarks {
  const textOf = (name: string): string | undefined => {
    const entry = keyValues.find(({ key }) => key === `org.apache.spark.${name}`)
    return entry && new TextDecoder().decode(entry.value)
  }
  // Spark began to state its version while it still used parquet-mr 1.10.
  const isEarly = /^parquet-mr(?! version (?!1\.(\d|10)\.))/.test(createdBy) && textOf('sql.parquet.row.metadata')
  const version = textOf('version') ?? (isEarly ? '2' : '4')
  return {
    hybridDateTime: version < '3.0.0' || textOf('legacyDateTime') !== undefined,
    hybridInt96: version < '3.1.0' || textOf('legacyINT96') !== undefined,
    timeZone: textOf('timeZone'),
  }
}
