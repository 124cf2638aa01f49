export const testedBy = 'test/docs/in-browser.test.js'
