// The files of apache/parquet-testing. docs/contributing/README.md says how to get them.
import { join } from 'node:path'
import { fixture } from './files.js'

const root = process.env.MARQUETRY_CORPUS

/** Undefined without the corpus, which report-missing-corpus.js has then said. */
export const inCorpus = (...path) => root && join(root, ...path)

/** Folders whose files have their values beside them, as FILE.json.gz. */
export const FOLDERS_WITH_VALUES = [fixture('.'), ...(root ? [inCorpus('data'), inCorpus('geospatial')] : [])]
