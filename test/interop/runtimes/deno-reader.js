// Run by Deno: opens every file before it reads any, and prints what each one holds.
const [entry, ...paths] = Deno.args
const { openParquet } = await import(entry)

const files = []
for (const path of paths) files.push(await openParquet(path, { backend: 'native' }))
const owners = []
for (const file of files) {
  const table = await file.read()
  owners.push([...new Set(table.column('owner'))])
}
for (const file of files) await file.close()
console.log(JSON.stringify(owners))
