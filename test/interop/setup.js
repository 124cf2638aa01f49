import { fileURLToPath } from 'node:url'
import { preparePython } from '../../scripts/python.mjs'

export function setup() {
  if (process.env.CI && !process.env.MARQUETRY_CONFORMANCE) {
    throw new Error('In CI, MARQUETRY_CONFORMANCE must list the folders of conformance files.')
  }
  preparePython(fileURLToPath(new URL('requirements.txt', import.meta.url)))
}
