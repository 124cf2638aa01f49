export const testedBy = 'test/set-ups/project.js'
