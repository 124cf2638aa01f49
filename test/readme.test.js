import { execFileSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { beforeAll, expect, test } from 'vitest'
import { query } from './support/duckdb.js'
import { isWindows, scratchFolder } from './support/files.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const readme = readFileSync(`${root}README.md`, 'utf8')
const examples = [...readme.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code)
const commands = readme.match(/^npx marquetry .*$/gm)
const [findSample] = readme.match(/^sample=.*$/m)

const inProject = scratchFolder()
// Without what `npm run` adds, which points at this checkout.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')))
const options = { cwd: inProject('.'), encoding: 'utf8', env: { ...env, FORCE_COLOR: '0', npm_config_offline: 'true' } }

// A user's project, with the package installed from its tarball.
beforeAll(() => {
  writeFileSync(inProject('package.json'), '{}')
  const forNpm = { ...options, shell: isWindows }
  const tarball = execFileSync('npm', ['pack', '--ignore-scripts', '--silent', root], forNpm).trim()
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--legacy-peer-deps', `./${tarball}`], forNpm)
})

// DuckDB says what the sample holds.
const orders = await query(`
  SELECT id, strftime(placed_at AT TIME ZONE 'UTC', '%Y-%m-%dT%H:%M:%S.%fZ') AS time, country, total::VARCHAR AS total, items
  FROM '${root}samples/orders.parquet'`)
const rowGroups = await query(`
  SELECT DISTINCT row_group_id, row_group_num_rows::INT AS rows
  FROM parquet_metadata('${root}samples/orders.parquet') ORDER BY 1`)

const wordsOf = text => text.trim().split(/\s+/).join(' ')
const linesOf = command =>
  execFileSync('sh', ['-c', `${findSample}\n${command}`], options)
    .trimEnd()
    .split('\n')
    .map(wordsOf)

test('every example and command of the README has a test below', () => {
  expect([examples.length, commands.map(command => command.split(' ')[2])]).toEqual([1, ['cat', 'inspect']])
})

test('the example prints what the sample holds, and writes the rows that it read', async () => {
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', examples[0]], options)
  const german = orders.filter(order => order.country === 'DE').slice(0, 2)
  const printed = german.map(
    ({ id, time, total, items }) => `{ id: ${id}n, placed_at: Timestamp(${time}), country: 'DE',
      total: Decimal(${total}), items: [ ${items.map(() => '[Object]').join(', ')} ] }`,
  )
  const copy = inProject('german.parquet')
  expect(wordsOf(output)).toBe(
    wordsOf(`[ ${printed.join(', ')} ]
      { rows: 2, bytes: ${statSync(copy).size}, rowGroups: 1 }`),
  )
  expect(await query(`SELECT id, items FROM '${copy}'`)).toEqual(german.map(({ id, items }) => ({ id, items })))
})

test('cat prints the first orders', () => {
  const [header, , ...rows] = linesOf(commands[0])
  expect(header).toBe('id placed_at country total items')
  expect(rows).toEqual(
    orders
      .slice(0, 5)
      .map(({ id, time, country, total, items }) => `${id} ${time} ${country} ${total} ${JSON.stringify(items)}`),
  )
})

test('inspect prints the counts, types and bounds of the sample', () => {
  const lines = linesOf(commands[1])
  const counts = [`Rows ${orders.length.toLocaleString('en-US')}`, `Row groups ${rowGroups.length}`]
  expect(lines).toEqual(expect.arrayContaining([...counts, 'total decimal(9, 2) optional INT32']))
  expect(lines).toContainEqual(expect.stringMatching(`^id .* ZSTD PLAIN 0 ${orders[0].id} ${orders.at(-1).id}$`))
})
