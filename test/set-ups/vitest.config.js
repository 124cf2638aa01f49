import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/set-ups/*.test.js'],
    globalSetup: 'test/set-ups/pack.js',
    testTimeout: 240_000,
    hookTimeout: 120_000,
  },
})
