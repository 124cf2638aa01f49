import { defineConfig } from 'vitest/config'
import { NO_AWS_IDENTITY } from './test/support/aws.js'

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    exclude: [
      'test/browser/**',
      'test/faults/soak/**',
      'test/interop/**',
      'test/scale/**',
      'test/set-ups/**',
      'test/package/install/**',
    ],
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: '100%',
    env: NO_AWS_IDENTITY,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
