import { defineConfig } from 'vitest/config'
import main from '../../vitest.config.js'

export default defineConfig({ test: { ...main.test, include: ['test/browser/**/*.test.js'], exclude: [] } })
