import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/faults/soak/*.test.js'], testTimeout: 60_000, hookTimeout: 120_000 },
})
