// A module of our own, so that the library loads only for a pattern. The build cannot `import()` a CommonJS package itself.
export { default as picomatch } from 'picomatch/posix.js'
