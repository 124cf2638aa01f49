// Builds the page that `marquetry view` serves. It loads the library from dist/browser, as any other page would.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

/** @type {import('esbuild').Plugin} */
const externalLibrary = {
  name: 'external-library',
  setup(plugin) {
    plugin.onResolve({ filter: /\/index\.js$/ }, ({ path, resolveDir }) =>
      join(resolveDir, path) === join(ROOT, 'ts/index.js')
        ? { path: '../browser/index.js', external: true }
        : undefined,
    )
  },
}

export async function buildViewer() {
  await build({
    absWorkingDir: ROOT,
    entryPoints: ['main.ts', 'style.css', 'index.html', 'icon.svg'].map(name => `ts/viewer/${name}`),
    outdir: 'dist/viewer',
    loader: { '.html': 'copy', '.svg': 'copy' },
    target: 'es2022',
    format: 'esm',
    bundle: true,
    minify: true,
    plugins: [externalLibrary],
  })
}
