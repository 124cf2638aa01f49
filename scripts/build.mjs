// Builds the parts named on the command line, or all of them.
const parts = {
  native: async () => (await import('./build-native.mjs')).buildNative(),
  wasm: async () => (await import('./build-wasm.mjs')).buildWasm(),
  js: async () => (await import('./build-js.mjs')).buildJs(),
  viewer: async () => (await import('./build-viewer.mjs')).buildViewer(),
}

const asked = process.argv.slice(2)
const unknown = asked.find(name => !Object.hasOwn(parts, name))
if (unknown) throw new Error(`No part is named ${unknown}. Choose from: ${Object.keys(parts).join(', ')}.`)

for (const [name, build] of Object.entries(parts)) {
  if (asked.length === 0 || asked.includes(name)) await build()
}
