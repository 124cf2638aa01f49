import { lazy } from '../../support/lazy.js'

/** Only `import()` lets the CommonJS build reach the ES module on every Node 20. */
export const loadEngine = lazy(() => import('../../index.js'))
