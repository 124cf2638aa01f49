import { defineConfig } from 'vitest/config'

// Two of these installs compile the addon.
export default defineConfig({
  test: { include: ['test/package/install/*.test.js'], testTimeout: 900_000, hookTimeout: 120_000 },
})
