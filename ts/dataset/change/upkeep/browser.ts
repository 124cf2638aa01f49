// What `#upkeep` provides in browsers, which have no file system.
import { ParquetError } from '../../../support/errors.js'

async function refuse(): Promise<never> {
  throw new ParquetError('UNSUPPORTED', 'This needs Node.')
}

export { refuse as compact, refuse as deleteRows, refuse as vacuum }
