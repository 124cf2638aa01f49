// npm runs this in a clone, also to pack it or to install it from git. It builds what the tools at hand allow.
import { buildJs } from './build-js.mjs'
import { tryBuildNative } from './build-native.mjs'
import { buildViewer } from './build-viewer.mjs'
import { buildWasm } from './build-wasm.mjs'
import { hasWasmTools } from './wasm-toolchain.mjs'

await tryBuildNative()
if (hasWasmTools()) await buildWasm().catch(error => console.error(error.message))
else console.error('The tools for WebAssembly are not all here, so it is left as it is. `npm run build` sets them up.')
await buildJs()
await buildViewer()
