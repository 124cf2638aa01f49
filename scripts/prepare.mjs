// npm runs this in a clone, also to pack it or to install it from git. It builds what the tools at hand allow.
import { buildJs } from './build-js.mjs'
import { tryBuildNative } from './build-native.mjs'
import { buildViewer } from './build-viewer.mjs'
import { tryBuildWasm } from './without-wasm.mjs'

await tryBuildNative()
await tryBuildWasm()
await buildJs()
await buildViewer()
