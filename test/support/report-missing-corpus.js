// The global set-up of each suite that reads the corpus.
export function setup() {
  if (process.env.MARQUETRY_CORPUS) return
  const message =
    'MARQUETRY_CORPUS is not set, so the files of apache/parquet-testing are not tested. See docs/contributing/README.md.'
  if (process.env.CI) throw new Error(message)
  console.warn(message)
}
