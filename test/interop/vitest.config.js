import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/interop/**/*.test.js'],
    globalSetup: 'test/interop/setup.js',
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
})
