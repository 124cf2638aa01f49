import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    exclude: ['test/interop/**', 'test/package/install/**'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
