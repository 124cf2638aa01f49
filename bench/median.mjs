// @ts-check

/**
 * The upper one of an even count.
 * @param {number[]} values
 */
export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]
