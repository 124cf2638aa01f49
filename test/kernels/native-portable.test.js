import { expect, test } from 'vitest'
import { findAddon } from '../../ts/backend/find-addon.ts'
import { describeKernels } from './suite.js'

await describeKernels('native-portable')

test('the kernels above ran without vector instructions', () => {
  expect(findAddon().simd).toBe('portable')
})
