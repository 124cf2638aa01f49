import { writeFileSync } from 'node:fs'
import { buildOrc, Kind, signed } from '../../support/orc.js'

export function setUp({ path }) {
  const columns = [
    { name: 'user_id', kind: Kind.bigint, data: signed(7, 8) },
    { name: 'status', kind: Kind.int, data: signed(200, 404) },
  ]
  writeFileSync(path('events.orc'), buildOrc(2, columns))
}
