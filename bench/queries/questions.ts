// Each question as marquetry, DuckDB and Polars are asked it.
import type polars from 'nodejs-polars'
import type { LazyDataFrame } from 'nodejs-polars'
import type { AggregateOptions, ReadOptions } from '../../ts/index.js'

export interface Question {
  table: string
  ours: { aggregate: AggregateOptions } | { read: ReadOptions }
  /** Of a table named `t`. */
  sql: string
  polars(frame: LazyDataFrame, pl: typeof polars): LazyDataFrame
}

const ROWS = { $count: '*' }
const descending = (column: string) => ({ column, descending: true })

/** The ten keys with the greatest sums of `bytes_sent`. */
const topSenders = (table: string, key: string): Question => ({
  table,
  ours: {
    aggregate: {
      groupBy: [key],
      values: { sent: { $sum: 'bytes_sent' } },
      orderBy: [descending('sent'), key],
      limit: 10,
    },
  },
  sql: `SELECT ${key}, sum(bytes_sent) AS sent FROM t GROUP BY ${key} ORDER BY sent DESC, ${key} LIMIT 10`,
  polars: (frame, pl) =>
    frame.groupBy(key).agg(pl.col('bytes_sent').sum().alias('sent')).sort(['sent', key], [true, false]).limit(10),
})

export const QUESTIONS: Record<string, Question> = {
  mean: {
    table: 'events',
    ours: { aggregate: { values: { mean: { $avg: 'duration_ms' } } } },
    sql: 'SELECT avg(duration_ms) AS mean FROM t',
    polars: (frame, pl) => frame.select(pl.col('duration_ms').mean().alias('mean')),
  },
  'filtered-count': {
    table: 'events',
    ours: { aggregate: { filter: { status: 500, country: 'C7' }, values: { n: ROWS } } },
    sql: "SELECT count(*) AS n FROM t WHERE status = 500 AND country = 'C7'",
    polars: (frame, pl) =>
      frame
        .filter(
          pl
            .col('status')
            .eq(pl.lit(500).cast(pl.Int32))
            .and(pl.col('country').eq(pl.lit('C7'))),
        )
        .select(pl.len().alias('n')),
  },
  'by-country': {
    table: 'orders',
    ours: {
      aggregate: {
        groupBy: ['country'],
        values: { n: ROWS, total: { $sum: 'price' }, most: { $max: 'qty' } },
        orderBy: ['country'],
      },
    },
    sql: 'SELECT country, count(*) AS n, sum(price) AS total, max(qty) AS most FROM t GROUP BY country ORDER BY country',
    polars: (frame, pl) =>
      frame
        .groupBy('country')
        .agg(pl.len().alias('n'), pl.col('price').sum().alias('total'), pl.col('qty').max().alias('most'))
        .sort('country'),
  },
  report: {
    table: 'events',
    ours: {
      aggregate: {
        groupBy: ['country', 'device'],
        values: { earned: { $sum: 'revenue' }, mean: { $avg: 'duration_ms' }, users: { $countDistinct: 'user_id' } },
        orderBy: ['country', 'device'],
      },
    },
    sql: `SELECT country, device, sum(revenue) AS earned, avg(duration_ms) AS mean, count(DISTINCT user_id) AS users
      FROM t GROUP BY country, device ORDER BY country, device`,
    polars: (frame, pl) =>
      frame
        .groupBy(['country', 'device'])
        .agg(
          pl.col('revenue').sum().alias('earned'),
          pl.col('duration_ms').mean().alias('mean'),
          pl.col('user_id').nUnique().alias('users'),
        )
        .sort(['country', 'device']),
  },
  'top-pages': {
    table: 'events',
    ours: { aggregate: { groupBy: ['page'], values: { n: ROWS }, orderBy: [descending('n'), 'page'], limit: 10 } },
    sql: 'SELECT page, count(*) AS n FROM t GROUP BY page ORDER BY n DESC, page LIMIT 10',
    polars: (frame, pl) => frame.groupBy('page').agg(pl.len().alias('n')).sort(['n', 'page'], [true, false]).limit(10),
  },
  'many-groups': topSenders('events', 'user_id'),
  slowest: {
    table: 'events',
    ours: {
      read: {
        columns: ['event_id', 'page', 'duration_ms'],
        orderBy: [descending('duration_ms'), 'event_id'],
        limit: 50,
      },
    },
    sql: 'SELECT event_id, page, duration_ms FROM t ORDER BY duration_ms DESC, event_id LIMIT 50',
    polars: frame =>
      frame.select('event_id', 'page', 'duration_ms').sort(['duration_ms', 'event_id'], [true, false]).limit(50),
  },
  latest: {
    table: 'events',
    ours: { read: { columns: ['event_id', 'city'], orderBy: [descending('ts'), descending('event_id')], limit: 50 } },
    sql: 'SELECT event_id, city FROM t ORDER BY ts DESC, event_id DESC LIMIT 50',
    polars: frame => frame.sort(['ts', 'event_id'], [true, true]).limit(50).select('event_id', 'city'),
  },
  substring: {
    table: 'events',
    ours: { aggregate: { filter: { session_id: { $contains: 'abc1' } }, values: { n: ROWS } } },
    sql: "SELECT count(*) AS n FROM t WHERE session_id LIKE '%abc1%'",
    polars: (frame, pl) => frame.filter(pl.col('session_id').str.contains('abc1', true)).select(pl.len().alias('n')),
  },
}

/** The second has ten times the rows of the first, and the third ten times the groups of the second. */
export const GROWTH: Record<string, Question> = {
  '500k-rows': topSenders('keys-500000', 'few'),
  '5M-rows': topSenders('keys-5000000', 'few'),
  '1M-groups': topSenders('keys-5000000', 'many'),
}

/** The tables of GROWTH, from the events. */
export const keysOfEvents = (rowCount: string): string =>
  `SELECT user_id % 100000 AS few, user_id % 1000000 AS many, bytes_sent FROM read_parquet($source) LIMIT ${rowCount}`
