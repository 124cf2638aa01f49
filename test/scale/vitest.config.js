import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/scale/*.test.js'],
    globalSetup: 'test/support/report-missing-corpus.js',
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
})
