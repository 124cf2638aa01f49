import { defineConfig } from 'vitest/config'
import { NO_AWS_IDENTITY } from '../support/aws.js'

export default defineConfig({
  test: {
    include: ['test/interop/**/*.test.js'],
    globalSetup: ['test/support/report-missing-corpus.js', 'test/interop/setup.js'],
    maxWorkers: '100%',
    env: NO_AWS_IDENTITY,
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
})
