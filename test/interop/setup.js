import { fileURLToPath } from 'node:url'
import { preparePython } from '../../scripts/python.mjs'

export function setup() {
  preparePython(fileURLToPath(new URL('requirements.txt', import.meta.url)))
}
